"""How results show themselves in a notebook."""

import importlib

#: The module that draws results. Results do not depend on it: it is looked up only when a notebook asks.
_RENDERER = "clsim.report.results"


class Displayed:
    """A result that has a report. A notebook shows the report's answer, without its charts."""

    __slots__ = ()
    #: The module of `clsim.report.commands` that describes it.
    _COMMAND = ""

    def _repr_html_(self) -> str:
        page: str = importlib.import_module(_RENDERER).notebook_html(self)
        return page
