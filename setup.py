from setuptools import setup

# pyproject.toml holds the settings; conda recipes and `pip install -e` start here.
setup()
