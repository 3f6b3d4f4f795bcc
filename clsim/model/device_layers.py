"""A device's files as layers: each states some keys over those of its bases, and says where they come from."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from clsim.errors import Place, suggest
from clsim.files.nodes import Node
from clsim.model.device import KEYS, SOURCES, About, Device
from clsim.model.expressions import evaluate
from clsim.model.scope import Scope

#: The keys and sections that describe the chip itself. A device that changes one of them is another chip.
HARDWARE = ("compute_units", "per_compute_unit", "rates", "pipelines", "stalls", "memory")
#: And one that changes one of these has an architecture that the catalogue does not know.
DESIGN = ("per_compute_unit.warp_size", "pipelines.issue", "memory.sector_size", "memory.line_size", "memory.banks")
UNKNOWN_ARCHITECTURE = "generic-gpu"
_LEAST_KIB = 8
_NAME = re.compile(r"(?<![\w.])[a-z_]\w*(?:\.\w+)?")


class Setting(NamedTuple):
    """A key's value, with where it comes from."""

    node: Node
    #: One of `SOURCES`, or empty.
    mark: str = ""
    #: Where a `published` value stands.
    reference: str = ""
    #: If given, the mark holds only for these chips. On any other the value is assumed.
    chips: tuple[str, ...] = ()
    #: The lowest and highest value seen on different machines.
    variation: tuple[str, ...] = ()
    #: It may be a formula of other keys.
    is_formula: bool = False

    def assumed(self) -> Setting:
        """The same value, taken over for other hardware."""
        return Setting(self.node, "assumed", is_formula=self.is_formula)


class Layer(NamedTuple):
    """Keys by their dotted names. `about` says the rest: its `sources`, `references` and `variation` are not used."""

    settings: Mapping[str, Setting] = {}
    about: About = About()
    #: Whether it holds a chip, and not only an architecture or a runtime.
    is_whole: bool = False

    @staticmethod
    def of(device: Device) -> Layer:
        """A finished device, to build another on."""
        about = device.about
        settings = {
            name: Setting(
                node, about.sources.get(name, ""), about.references.get(name, ""), (), about.variation.get(name, ())
            )
            for name, node in device.nodes.items()
        }
        return Layer(settings, about, True)

    def assumed(self) -> Layer:
        """As the base of other hardware, for which nothing here was measured, reported or published."""
        settings = {name: setting.assumed() for name, setting in self.settings.items()}
        return self._replace(settings=settings, about=self.about._replace(fitted={}, chip=""))

    def stating(self, settings: Mapping[str, Setting]) -> Layer:
        """With these keys over its own. A key that holds a mapping is merged entry by entry."""
        merged = dict(self.settings)
        for name, setting in settings.items():
            old, new = merged[name].node.value if name in merged else None, setting.node.value
            if isinstance(old, dict) and isinstance(new, dict):
                setting = setting._replace(node=setting.node._replace(value=old | new))
            merged[name] = setting
        return self._replace(settings=merged)

    def marked(self, values: Mapping[str, Any], mark: str, reference: str = "") -> Layer:
        """With these values or formulas, which come from this one of `SOURCES`. None takes a key away."""
        nodes = {name: Node.of(value, Place(key=name)) for name, value in values.items()}
        return self.stating({name: Setting(node, mark, reference, is_formula=True) for name, node in nodes.items()})

    def gives(self, name: str) -> bool:
        """Whether it states a value for this key."""
        return name in self.settings and self.settings[name].node.value is not None

    def device(self) -> Device:
        """The device, with each formula worked out."""
        chip = self.about.chip
        given = {
            name: each if not each.chips or chip in each.chips else each._replace(mark="assumed")
            for name, each in self.settings.items()
        }
        stated = {name: each for name, each in given.items() if each.node.value is not None}
        about = self.about._replace(
            sources={name: each.mark for name, each in stated.items() if each.mark},
            references={name: each.reference for name, each in stated.items() if each.reference},
            variation={name: each.variation for name, each in stated.items() if each.variation},
        )
        return Device({name: _worked_out(name, given) for name in given}, about)


def stacked(layers: Sequence[Layer]) -> Layer:
    """Several bases as one. A later one counts over an earlier one."""
    if len(layers) <= 1:
        return layers[0] if layers else Layer()
    chips = [layer.about.chip for layer in layers if layer.is_whole]
    result = Layer()
    for layer in layers:
        is_replaced = layer.is_whole and layer.about.chip != chips[-1]
        result = result.stating((layer.assumed() if is_replaced else layer).settings)
    abouts = [layer.about for layer in layers]
    about = About(
        name=" + ".join(each.name for each in abouts),
        files=tuple(file for each in reversed(abouts) for file in each.files),
        architecture=next((each.architecture for each in reversed(abouts) if each.architecture), ""),
        chip=chips[-1] if chips else "",
    )
    return Layer(result.settings, about, bool(chips))


def changes(base: Layer, own: Mapping[str, Node], which: Sequence[str]) -> bool:
    """Whether `own` gives the base another value for one of these keys or sections."""
    before = {name: setting.node.plain() for name, setting in base.settings.items()}
    changed = (name for name, node in own.items() if node.plain() != before.get(name))
    return any(name in which or name.partition(".")[0] in which for name in changed)


def read_sources(node: Node, own: Collection[str]) -> dict[str, tuple[str, str]]:
    """The mark and the reference of each key that `sources` names.

    A section stands for those of its keys that the file itself states, and a key's own mark counts over its section's.
    """
    by_key: dict[str, tuple[str, str]] = {}
    by_section: dict[str, tuple[str, str]] = {}
    for mark, listed in node.fields(SOURCES).items():
        for reference, entry in _entries(listed):
            name = entry.text()
            if name in KEYS:
                by_key[name] = mark, reference
            elif name in Device.entries():
                by_section |= {key: (mark, reference) for key in own if key.startswith(name + ".")}
            else:
                raise entry.error(f"a device has no key '{name}'", suggest(name, KEYS))
    return by_section | by_key


def read_variation(node: Node) -> dict[str, tuple[str, ...]]:
    """The lowest and highest value of each key that `variation` names."""
    spans = {}
    for name, span in node.fields(KEYS).items():
        spans[name] = tuple(end.text() for end in span.one_or_more())
        if len(spans[name]) != 2:
            raise span.error("give the lowest and the highest value", "For example: [12us, 17us]")
    return spans


def _entries(listed: Node) -> Iterable[tuple[str, Node]]:
    """The names in a list, each with its reference. An entry may be a mapping from a reference to more names."""
    for entry in [listed] if isinstance(listed.value, dict) else listed.one_or_more():
        for reference, names in entry.value.items() if isinstance(entry.value, dict) else [("", entry)]:
            yield from ((reference, name) for name in names.one_or_more())


def _worked_out(name: str, settings: Mapping[str, Setting]) -> Node:
    node = settings[name].node
    if not (settings[name].is_formula and isinstance(node.value, str)):
        return node
    values = {}
    for used in filter(KEYS.__contains__, _NAME.findall(node.value)):
        if used not in settings or settings[used].node.value is None:
            raise node.error(f"this follows from {used}, which the device does not give", f"Set {used}.")
        value = KEYS[used].read(used, _worked_out(used, settings), Scope())
        values[used] = getattr(value, "value", value)
    if not values and " * " not in node.value:
        return node
    return node._replace(value=as_written(name, evaluate(node.value, values, node.place)))


def as_written(name: str, value: float) -> str:
    """A computed value of the key `name`, to four digits and with its unit."""
    kind = KEYS[name].kind.name
    if kind == "size" and value >= _LEAST_KIB * 1024:
        return f"{round(value / 1024)}KiB"
    if kind in ("size", "count"):
        return str(round(value))
    if kind == "time":
        return f"{float(f'{value:.4g}'):.12g}ns"
    return f"{value:.4g}".replace("e+0", "e").replace("e+", "e")
