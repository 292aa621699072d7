channels:
  - https://packages.qiime2.org/qiime2/2026.1/amplicon/released
  - conda-forge
  - bioconda
dependencies:
  - qiime2-amplicon
  - vl-convert-python
  - pip
  - pip:
      # The checkout that holds this file.
      - ..
