"""What the source rewriter decides, with no device."""

import pytest

from clsim.recording.children.instrument import rewrite
from clsim.recording.children.preprocessing import expand, may_mention
from clsim.recording.twins import DeviceFacts, Unit, Unsupported

pytest.importorskip("clang.cindex")

CPU = DeviceFacts("test", is_cpu=True, enqueues=True, events=2**32 - 1, address_bits=64)
CALL = "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), %s);"


def rewritten(before="", parameters="global int* out", body="", block="^{ }"):
    source = f"{before}\nkernel void root({parameters}) {{ {body} {CALL % block} }}"
    return rewrite([expand(Unit(source), ".", lambda names: {})], CPU, has_clock=True, rehearse=True)


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"before": "global int total;"}, "keeps `total`"),
        ({"before": "void f(void) { static global int calls; }"}, "keeps `calls`"),
        ({"before": "global int* const global ends[2] = {0, 0}; int next;"}, "keeps `"),
        ({"before": "struct node { global struct node* next; };", "parameters": "global struct node* n"}, "pointers"),
        ({"body": "*(global int*)(ulong)out[0] = 1;"}, "pointer from a number"),
        ({"body": "*((global int* global*)out)[0] = 1;"}, "pointers in global memory"),
        ({"before": "union both { ulong number; global int* pointer; };"}, "union"),
        ({"parameters": "write_only image2d_t image"}, "image"),
        ({"parameters": "read_write image2d_t image"}, "image"),
        ({"parameters": "read_only pipe int numbers"}, "pipe"),
        ({"before": "typedef struct { global int* data; } View;", "parameters": "View view"}, "structure"),
    ],
)
def test_a_program_that_can_reach_other_memory_is_not_rehearsed(parts, reason):
    result = rewritten(**parts)
    assert not result.rehearsed and reason in result.unrehearsable


def test_constants_private_structures_and_images_to_read_are_rehearsed():
    before = "constant int table[] = {1}; const int limit = 3; typedef struct { global int* data; } View;"
    parameters = "global float4* a, int n, local int* b, read_only image2d_t image, constant int* c"
    body = "View view = {(global int*)a}, *own = &view; own->data[0] = as_int(vendor_magic(a[0].x) * M_PI_F);"
    assert rewritten(before, parameters, body).rehearsed == {"root": "b---b"}


@pytest.mark.parametrize(
    ("block", "name"),
    [
        ("^{ outer(inner(1)); }", "outer"),
        ("^{ int k = inner(1); if (k) outer(k); }", "outer"),
        ("^{ *out = 1; }", None),
    ],
)
def test_a_child_is_named_after_the_function_that_does_its_work(block, name):
    (site,) = rewritten("int inner(int k) { return k; }\nvoid outer(int k) {}", block=block).sites
    assert (site.function, site.line) == (name, 3)


def test_a_block_of_the_program_that_enqueues_is_written_out_where_it_is_used():
    result = rewritten(f"void (^first)(void) = ^{{ {CALL % '^{ }'} }};", block="first")
    assert len(result.sites) == 2 and "first" not in result.sources[0].rpartition("#endif")[2]


def test_what_the_parser_cannot_follow_is_refused_with_its_line():
    with pytest.raises(Unsupported, match="which block line 2 enqueues"):
        rewritten(block="no_such_block")


def test_only_the_macros_that_conditionals_test_are_asked_of_the_device(tmp_path):
    (tmp_path / "wide.h").write_text("#if WIDTH > 4\r\nint wide = enqueue_kernel;\r\n#endif\r\n")
    source = '\ufeff#define WIDTH VENDOR_WIDTH\n#ifdef cl_vendor\n#include "wide.h"\n#endif\nint size = SIZE + INT_MAX;'
    asked = []

    def ask(names):
        asked.extend(names)
        return {name: value for name, value in {"cl_vendor": "1", "VENDOR_WIDTH": "8"}.items() if name in names}

    unit = Unit(source, '-cl-std=CL2.0 -D "SIZE=(1 + 2)"')
    assert expand(unit, str(tmp_path), ask).text.split() == [
        "int",
        "wide",
        "=",
        "enqueue_kernel;",
        "int",
        "size",
        "=",
        "(1",
        "+",
        "2)",
        "+",
        "INT_MAX;",
    ]
    assert asked == ["cl_vendor", "VENDOR_WIDTH", "WIDTH"]
    assert may_mention(unit, str(tmp_path), "enqueue_")
