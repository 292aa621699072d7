channels:
  - https://packages.qiime2.org/qiime2/2026.10/qiime2/released
  - conda-forge
  - bioconda
dependencies:
  - rachis-qiime2
  - vl-convert-python
  - pip
  - pip:
      # The checkout that holds this file.
      - ..
