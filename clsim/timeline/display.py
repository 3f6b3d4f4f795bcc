"""How results show themselves in a notebook."""


class Displayed:
    """A result that has a report. A notebook shows the report's answer, without its charts."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        # The one import that runs against the layers: notebooks ask the object itself, and only they come here.
        from clsim.report.html import notebook_html

        return notebook_html(self)
