"""Sphinx configuration. `make docs` builds the site in `build/docs`."""

import os

project = "Praxeme"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "code"

html_theme = "furo"
html_title = "Praxeme"
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["notebook.css"]

myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_use_ivar = True

# The tutorial is stored without outputs, so building the site also tests it.
nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_in_temp = True
nb_execution_timeout = 600
os.environ["PRAXEME_CACHE"] = "off"


def skip_generated_member(app, what, name, member, skip, options):
    """Omit the methods that scikit-learn generates, whose docstrings link to its own site."""
    return True if name.startswith("set_") and name.endswith("_request") else None


def setup(app):
    app.connect("autodoc-skip-member", skip_generated_member)
