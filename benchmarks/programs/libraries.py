"""Real OpenCL programs: thin calls into libraries from PyPI, whose kernels we did not write.

    pip install pyopencl mako reikna==0.8.0 silx scipy scikit-image toolz filelock
    pip install --no-deps gputools pyclesperanto-prototype transforms3d

Each function prepares its input on the device and returns the call that does one run.
"""

import numpy as np
import pyopencl.array as cla

PROGRAMS, BUILT = {}, {}
# reikna 0.8 uses names that NumPy 2 dropped.
np.complex_, np.cast = np.complex128, type("Cast", (), {"__getitem__": lambda _, t: lambda x: np.asarray(x, t)})()
np.float_, np.issctype = (
    np.float64,
    lambda t: isinstance(t, np.dtype) or (isinstance(t, type) and issubclass(t, np.generic)),
)


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def noise(*shape):
    return np.random.default_rng(1).random(shape, dtype=np.float32)


def thread(queue):
    from reikna.cluda import ocl_api

    return ocl_api().Thread(queue)


def reikna_call(queue, computation, *inputs):
    t = thread(queue)
    compiled = computation.compile(t)
    output = t.empty_like(next(iter(computation.signature.parameters.values())).annotation.type)
    arrays = [t.to_device(a) for a in inputs]
    return lambda: compiled(output, *arrays)


def gputools_on(queue):
    import gputools

    device = gputools.get_device()
    device.context, device.queue, device.device = queue.context, queue, queue.device
    if not BUILT:  # gputools builds its program again at every call
        build = gputools.OCLProgram.__init__
        BUILT["patched"] = True

        def build_once(self, *args, **kwargs):
            key = repr((args, kwargs, id(device.context)))
            if key not in BUILT:
                build(self, *args, **kwargs)
                BUILT[key] = self
            vars(self).update(vars(BUILT[key]))

        gputools.OCLProgram.__init__ = build_once
    return gputools


def clesperanto_on(queue):
    import pyclesperanto_prototype as cle
    from pyclesperanto_prototype._tier0 import _device

    _device._current_device._instance = _device.Device(queue.device, queue.context, queue)
    return cle


def silx_on(queue, made):
    made.queue = queue
    for value in vars(made).values():
        if isinstance(value, cla.Array):
            value.queue = queue
    return made


@program
def radix_sort(queue):
    from pyopencl.algorithm import RadixSort

    sort = RadixSort(queue.context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    keys = cla.to_device(queue, (noise(1 << 22) * 65535).astype(np.int32))
    return lambda: sort(keys, key_bits=16)


@program
def prefix_sum(queue):
    from pyopencl.scan import InclusiveScanKernel

    scan, values = InclusiveScanKernel(queue.context, np.int32, "a+b", "0"), cla.zeros(queue, 1 << 25, np.int32)
    return lambda: scan(values)


@program
def array_math(queue):
    from pyopencl import clmath

    x, y = cla.to_device(queue, noise(1 << 24)), cla.to_device(queue, noise(1 << 24))
    return lambda: clmath.sqrt(clmath.exp(x) * clmath.sin(y) + clmath.erf(x))


@program
def random_normal(queue):
    from pyopencl.clrandom import PhiloxGenerator, ThreefryGenerator

    out, makers = (
        cla.empty(queue, 1 << 24, np.float32),
        [PhiloxGenerator(queue.context, seed=1), ThreefryGenerator(queue.context, seed=1)],
    )
    return lambda: [maker.fill_normal(out) for maker in makers]


@program
def fft_2d(queue):
    from reikna.fft import FFT

    data = noise(2048, 2048).astype(np.complex64)
    return reikna_call(queue, FFT(data), data)


@program
def matrix_product(queue):
    from reikna.linalg import MatrixMul

    a = noise(1024, 1024)
    return reikna_call(queue, MatrixMul(a, a, block_width_override=16), a, a)


@program
def transpose(queue):
    from reikna.algorithms import Transpose

    a = noise(4096, 4096)
    return reikna_call(queue, Transpose(a, block_width_override=16), a)


@program
def median_2d(queue):
    from silx.opencl.medfilt import MedianFilter2D

    image = noise(512, 512)
    median = silx_on(queue, MedianFilter2D(image.shape, (5, 5), ctx=queue.context))
    return lambda: median.medfilt2d(image)


@program
def image_statistics(queue):
    from silx.opencl.statistics import Statistics

    data = noise(1 << 24)
    statistics = silx_on(queue, Statistics(template=data, ctx=queue.context))
    return lambda: statistics(data)


@program
def nonlocal_means(queue):
    tools, image = gputools_on(queue), noise(1024, 1024)
    return lambda: tools.denoise.nlm2(image, 0.1, size_filter=2, size_search=2)


@program
def gaussian_3d(queue):
    tools = gputools_on(queue)
    volume = tools.OCLArray.from_array(noise(192, 192, 192))
    return lambda: tools.gaussian_filter(volume, 2.0)


@program
def perlin_noise(queue):
    tools = gputools_on(queue)
    return lambda: tools.perlin3((192, 192, 192), scale=20.0)


@program
def top_hat(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(2048, 2048))
    return lambda: cle.top_hat_box(image, radius_x=8, radius_y=8)


@program
def local_variance(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(96, 192, 192))
    return lambda: cle.variance_box(image, radius_x=2, radius_y=2, radius_z=1)


@program
def projections(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(128, 512, 512))
    return lambda: (
        cle.maximum_z_projection(image),
        cle.sum_x_projection(image),
        cle.standard_deviation_z_projection(image),
    )


@program
def row_norms(queue):
    from reikna.linalg import EntrywiseNorm

    data = noise(4096, 2048)
    return reikna_call(queue, EntrywiseNorm(data, axes=(1,)), data)


@program
def gather(queue):
    values = cla.to_device(queue, noise(1 << 25))
    at = cla.to_device(queue, np.random.default_rng(1).integers(0, 1 << 25, 1 << 23, np.int32))
    return lambda: cla.take(values, at)


@program
def wide_convolution(queue):
    tools = gputools_on(queue)
    image, weights = tools.OCLArray.from_array(noise(1024, 1024)), tools.OCLArray.from_array(noise(15, 15))
    return lambda: tools.convolve(image, weights)


@program
def opening(queue):
    cle = clesperanto_on(queue)
    mask = cle.push((noise(192, 256, 256) > 0.2).astype(np.uint8))
    return lambda: cle.dilate_box(cle.erode_sphere(mask))


@program
def image_arithmetic(queue):
    cle = clesperanto_on(queue)
    a, b = cle.push(noise(4096, 4096)), cle.push(noise(4096, 4096))
    return lambda: cle.power(cle.add_images_weighted(a, cle.gradient_y(b), factor1=2, factor2=0.5), exponent=1.5)
