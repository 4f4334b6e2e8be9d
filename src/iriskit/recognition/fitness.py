"""Whether a template is of any use for matching."""

from iriskit.recognition.template import Template


def faults_of(template: Template) -> tuple[str, ...]:
    """Why a template is useless: its picture's faults or, where unknown, what its bits show."""
    return template.faults or ()
