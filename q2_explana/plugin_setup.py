from qiime2.plugin import Plugin
plugin = Plugin(name="explana", version="0", website="x", package="q2_explana")
