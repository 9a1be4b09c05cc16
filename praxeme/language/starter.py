"""The commented template that `praxeme languages new` writes. It is a valid language file."""

import json
import re

from praxeme.core import formats
from praxeme.core.domain import BASIC, Domain
from praxeme.language.model import check_language_code

_HEADER = """\
# A language for Praxeme's tutor. Replace the English words below with your own. Then:
#
#   praxeme languages check {code}.toml
#   praxeme languages compare en {code}.toml
#   praxeme learn --language {code}.toml --episodes 200 --out runs/{code}
#
# Save the file as UTF-8. To use a setting that is commented out, remove its "#".
format = {format}
code = "{code}"
name = {name}
{domain}
# note = "Who wrote this file, and which speakers have checked it."
# extends = "en"              # add to another language: a code, or a path from this file
# without = ["twiddle"]       # and leave out some of its words
# order = ["verb", "manner"]  # the slots, in speaking order
# separator = ""              # for a script without spaces between words
# generic_ratio = 2           # the rate ratio to other kinds above which a generic is true

# Each [[word]] is one sense. It is true of an action when every feature in `when` has one of the
# values given; features that you leave out do not matter. These are the features and their values.
# One that does not apply, such as the weight of a wall, is "none".
#
{features}
"""

_EXAMPLES = """
[[word]]
form = "push"                 # in the language's own script
# roman = "push"              # its romanisation
# spellings = ["pusch"]       # other ways in which people type it
gloss = "move along the table"
when = { schema = "slide", direction = ["away", "left", "right"] }
frequency = 2                 # where several words are true, the tutor samples by frequency

[[word]]
form = "push"                 # the same form again is a second sense
gloss = "press a button"
when = { schema = "depress" }

[[word]]
form = "pull"
when = { schema = "slide", direction = "toward" }

[[word]]
form = "lift"
when = { schema = "lift" }

[[word]]
form = "put"
when = { schema = "release", supported = "yes" }

[[word]]
form = "drop"
when = { schema = "release", supported = "no" }

[[word]]
form = "throw"
when = { schema = "toss" }

[[word]]
form = "turn"
when = { schema = "rotate" }

[[word]]
form = "touch"
when = { schema = "touch" }

[[word]]
form = "hold"
when = { schema = "hold" }

# A word for another slot, which `order` must name. A hyphen makes an affix: "re-" or "-ly".
#
# [[word]]
# form = "gently"
# slot = "manner"
# when = { force = "low" }

# Where words fuse, list the real forms. A verb that has any is used in no other form.
#
# [[inflection]]
# form = "push"
# words = { verb = "push" }
#
# [[inflection]]
# form = "nudge"
# words = { verb = "push", manner = "gently" }

# Words for objects; see docs/quantifier-words.md.
#
# [nouns]
# ball = { means = "ball", forms = { plural = "balls" } }
#
# [colours]
# red = { means = "red" }
#
# [quantifiers.proportional]
# words = [
#     { form = "no", exactly = 0 },
#     { form = "some", above = 0, below = 1 },
#     { form = "all", exactly = 1 },
# ]

# Sentences about kinds, which also need `generic_ratio` above; see docs/generics-world.md.
#
# [properties]
# roll = { means = "rolled" }
#
# [generics]
# generic = "{kind.plural} {property}"
"""


def render_starter(code: str, name: str = "", domain: Domain = BASIC, reference: str = "") -> str:
    """Return the text of a new language file.

    Args:
        code: The language's code.
        name: Its display name; the default is `code`.
        domain: The domain whose features the file lists.
        reference: The name or path by which the file refers to `domain`; empty for the default.
    """
    features = "\n".join(
        f"#   {feature.name:<13} {', '.join(feature.values)}\n"
        f"#   {'':<13}   ({feature.description})"
        for feature in domain.features.values()
    )
    default_domain = (
        '# domain = "basic"            # the kinds, features and schemas: a name or a path'
    )
    header = _HEADER.format(
        format=formats.LANGUAGE.version,
        code=check_language_code(code),
        name=json.dumps(name.strip() or code, ensure_ascii=False),
        domain=f"domain = {json.dumps(reference, ensure_ascii=False)}"
        if reference
        else default_domain,
        features=features,
    )
    return header + "\n\n".join(_select_examples(domain))


def _select_examples(domain: Domain) -> list[str]:
    """Return the examples that apply to `domain`, after a word for each schema that it adds."""
    schemas = domain.features["schema"].values
    added_words = [
        f'\n[[word]]\nform = "{schema}"\nwhen = {{ schema = "{schema}" }}'
        for schema in schemas
        if schema not in BASIC.features["schema"].values
    ]
    return added_words + [
        example
        for example in _EXAMPLES.split("\n\n")
        if set(re.findall(r'schema = "(\w+)"', example)) <= set(schemas)
    ]
