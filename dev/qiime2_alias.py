"""Installed as ``qiime2/__init__.py`` beside rachis: ``qiime2.x`` is ``rachis.x``.

Official releases ship such a shim, but PyPI's rachis does not.
"""

import importlib
import importlib.util
import sys

import rachis


class _Alias:
    def find_spec(self, name, path=None, target=None):
        if name.startswith("qiime2."):
            return importlib.util.spec_from_loader(name, self)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("qiime2", "rachis", 1))


sys.meta_path.insert(0, _Alias())
sys.modules["qiime2"] = rachis
