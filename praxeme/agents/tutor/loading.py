"""Creating a verb tutor from a language code, a file or a plug-in."""

from praxeme.agents.tutor.verbs import LanguageTutor, Tutor
from praxeme.core.domain import DomainSource, load_domain
from praxeme.core.errors import InputError
from praxeme.core.features import VERB
from praxeme.core.plugins import load_plugin
from praxeme.language.loader import LanguageSource, find_plugin_name, load_language


def load_tutor(
    code_or_path: LanguageSource, noise: float = 0.0, domain: DomainSource | None = None
) -> Tutor:
    """Load the verb tutor of a built-in language, a language file or a plug-in.

    Args:
        code_or_path: A language code, the path of a language file, or its parsed tables.
        noise: The probability that a label's word is replaced with a random one of its slot.
        domain: Overrides the domain that the language declares.
    """
    if isinstance(code_or_path, str) and (name := find_plugin_name("tutors", code_or_path)):
        tutor = _create_plugin_tutor(name).with_noise(noise)
        tutor.domain = load_domain(tutor.domain if domain is None else domain)
        return tutor
    language = load_language(code_or_path, domain)
    if not language.label_senses:
        raise InputError(f"{code_or_path}: {language.name} has no verbs. Add [[word]] tables.")
    return LanguageTutor(language).with_noise(noise)


def _create_plugin_tutor(name: str) -> Tutor:
    factory = load_plugin("tutors", name)
    try:
        tutor = factory()
    except Exception as error:
        raise InputError(f"The tutor plug-in {name!r} failed to initialize: {error!r}.") from error
    if not isinstance(tutor, Tutor):
        raise InputError(
            f"The tutor plug-in {name!r} must return a Tutor; got {type(tutor).__name__}. "
            "Subclass praxeme.agents.tutor.Tutor."
        )
    for attribute in ("code", "name", "vocabulary"):
        if not hasattr(tutor, attribute):
            raise InputError(f"The tutor plug-in {name!r} has no `{attribute}`. Set it.")
    if not tutor.vocabulary.get(VERB):
        raise InputError(f"The tutor plug-in {name!r} has no verbs. Add them to `vocabulary`.")
    if tutor.code != name:
        raise InputError(
            f"The tutor plug-in {name!r} has the code {tutor.code!r}. Set `code` to {name!r}."
        )
    return tutor
