package:
  name: q2-explana
  version: "0.1.0"

source:
  path: ..

build:
  noarch: python
  script: "{{ PYTHON }} -m pip install . --no-deps --no-build-isolation"

requirements:
  host:
    - python >=3.10
    - pip
    - setuptools >=64
  run:
    - python >=3.10
    - qiime2 >=2024.10
    - q2-types >=2024.10
    - q2templates >=2024.10
    - biom-format
    - jinja2
    - joblib
    - numba
    - numpy
    - pandas
    - scikit-bio
    - scikit-learn
    - scipy
    - threadpoolctl
    - tqdm
    - vl-convert-python

test:
  requires:
    - q2cli >=2024.10
  imports:
    - q2_explana
    - qiime2.plugins.explana
  commands:
    - qiime explana simulate-study --output-dir study
    - >-
      qiime explana select-features --i-table study/table.qza
      --m-metadata-file study/metadata.qza --p-outcome-column outcome
      --p-individual-id-column subject --p-state-column time --output-dir result

about:
  home: https://library.qiime2.org
  license: BSD-3-Clause
  license_file: LICENSE
  summary: QIIME 2 plugin that finds the microbes, functions and variables related to an outcome
