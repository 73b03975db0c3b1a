"""Sphinx settings. Build with: sphinx-build -W docs docs/_build"""

import sklearn_brnn

project = "sklearn-brnn"
release = sklearn_brnn.__version__
extensions = ["sphinx.ext.autodoc", "numpydoc", "myst_parser", "sphinx_gallery.gen_gallery"]
exclude_patterns = ["_build", "examples"]
html_theme = "furo"
html_show_copyright = False
smartquotes = False
default_role = "literal"
autodoc_typehints = "none"
numpydoc_show_class_members = False
myst_heading_anchors = 3
myst_enable_extensions = ["dollarmath"]
sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "auto_examples",
    "filename_pattern": r"\.py$",
    "within_subsection_order": "NumberOfCodeLinesSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}
