"""Scenarios for the tests of HTML reports, and a reader of their pages."""

import base64
import gzip
import json
from html.parser import HTMLParser

import clsim

#: What would be live in HTML, in a script, in a template, in Plotly's labels and hovers, or in MathJax.
HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "<a href='x'>%{x}</a>&lt;<br>",
    "{{ 7 * 7 }} $x$ <!--",
]


def family(parent="parent", child="child", count=1, **top):
    """The parent computes until 10 us and enqueues until 11 us. The child runs from 13 us to 18 us."""
    body = [{"compute": "10us"}, {"enqueue_kernel": child, "global_size": 1, "count": "n"}]
    return {
        "name": "family",
        "device": {"compute_units": 2, "latency": {"enqueue": "1us", "launch": "2us"}},
        "params": {"n": count},
        "kernels": {parent: {"body": body}, child: {"body": [{"compute": "5us"}]}},
        "host": [{"enqueue_kernel": parent, "global_size": 1}],
    } | top


def chain(depth, time="5us"):
    body = [{"compute": time}, {"enqueue_kernel": "link", "global_size": 1, "if": f"depth < {depth}"}]
    return {"kernels": {"link": {"body": body}}, "host": [{"enqueue_kernel": "link", "global_size": 1}]}


def measurements(folder, **microseconds):
    """A file with the END-START and COMPLETE-START of one launch of each kernel."""
    path = folder / "measured.csv"
    rows = [f'"{name}",1,{end * 1000},{complete * 1000}' for name, (end, complete) in microseconds.items()]
    path.write_text("\n".join(["kernel,launches,end_minus_start_ns,complete_minus_start_ns", *rows]))
    return path


class Page(HTMLParser):
    """`text` is what a reader sees, `rows` are those of all tables, and `figures` are the charts' data."""

    def __init__(self, html):
        super().__init__()
        self.size, self.tags, self.text, self.rows, self.figures = len(html.encode()), set(), "", [], []
        self._inside = None
        self.feed(html)

    @classmethod
    def of(cls, result, folder):
        clsim.write_html(folder / "report.html", result)
        return cls.read(folder / "report.html")

    @classmethod
    def read(cls, path):
        return cls(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        if tag == "td":
            self.rows[-1].append("")
        if tag in ("td", "script", "style"):
            self._inside = "figure" if ("type", "text/plain") in attributes else tag

    def handle_endtag(self, tag):
        if tag in ("td", "script", "style"):
            self._inside = None

    def handle_data(self, data):
        if self._inside == "figure":
            self.figures.append(json.loads(gzip.decompress(base64.b64decode(data))))
        elif self._inside == "td":
            self.rows[-1][-1] += data.strip()
        if self._inside in (None, "td"):
            self.text += data
