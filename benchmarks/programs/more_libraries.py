"""More thin calls into the libraries of libraries.py. Importing this adds them to its PROGRAMS."""

import numpy as np
import pyopencl.array as cla
from libraries import clesperanto_on, gputools_on, noise, program, reikna_call, silx_on, thread


@program
def compaction(queue):
    from pyopencl.algorithm import copy_if

    values = cla.to_device(queue, noise(1 << 23))
    return lambda: copy_if(values, "ary[i] > 0.7f")


@program
def dot_and_maximum(queue):
    x, y = cla.to_device(queue, noise(1 << 24)), cla.to_device(queue, noise(1 << 24))
    return lambda: (cla.dot(x, y), cla.max(x))


@program
def bitonic_sort(queue):
    from pyopencl.bitonic_sort import BitonicSort

    sort, values = BitonicSort(queue.context), cla.to_device(queue, noise(1 << 20))
    return lambda: sort(values.copy())


@program
def double_math(queue):
    from pyopencl import clmath

    x = cla.to_device(queue, noise(1 << 22).astype(np.float64) + 0.5)
    return lambda: clmath.atan(clmath.log(x) / clmath.cos(x))


@program
def bessel(queue):
    from pyopencl import clmath

    x = cla.to_device(queue, noise(1 << 20).astype(np.float64) * 20 + 0.1)
    return lambda: clmath.bessel_jn(3, x)


@program
def fft_rows(queue):
    from reikna.fft import FFT

    data = noise(8192, 1024).astype(np.complex64)
    return reikna_call(queue, FFT(data, axes=(1,)), data)


@program
def fft_double_3d(queue):
    from reikna.fft import FFT

    data = noise(128, 128, 128).astype(np.complex128)
    return reikna_call(queue, FFT(data), data)


@program
def double_product(queue):
    from reikna.linalg import MatrixMul

    a = noise(512, 512).astype(np.float64)
    return reikna_call(queue, MatrixMul(a, a, block_width_override=16, transposed_b=True), a, a)


@program
def fft_shift(queue):
    from reikna.fft import FFTShift

    data = noise(4096, 2048)
    return reikna_call(queue, FFTShift(data), data)


@program
def random_gamma(queue):
    from reikna.cbrng import CBRNG
    from reikna.core import Type

    t, maker = thread(queue), CBRNG.gamma(Type(np.float32, (8, 1 << 18)), 1, {"shape": 2, "scale": 1}, seed=1)
    counters, out = t.to_device(maker.create_counters()), t.array((8, 1 << 18), np.float32)
    compiled = maker.compile(t)
    return lambda: compiled(counters, out)


@program
def backprojection(queue):
    from silx.opencl.backprojection import Backprojection

    sinogram = noise(256, 512)
    made = silx_on(queue, Backprojection(sinogram.shape, ctx=queue.context))
    return lambda: made.backprojection(sinogram)


@program
def separable_blur(queue):
    from silx.opencl.convolution import Convolution

    image = noise(2048, 2048)
    made = silx_on(queue, Convolution(image.shape, noise(13), ctx=queue.context, profile=True))
    return lambda: made(image)


@program
def bilateral(queue):
    tools, image = gputools_on(queue), noise(1024, 1024)
    return lambda: tools.denoise.bilateral2(image, 3, 0.3)


@program
def median_filter(queue):
    from gputools.convolve import median_filter

    image = gputools_on(queue).OCLArray.from_array(noise(768, 768))
    return lambda: median_filter(image, 5)


@program
def rotation_3d(queue):
    tools, volume = gputools_on(queue), noise(160, 160, 160)
    return lambda: tools.rotate(volume, (1.0, 0.5, 0.2), 0.6, interpolation="linear")


@program
def integral_image(queue):
    tools = gputools_on(queue)
    image = tools.OCLArray.from_array(noise(2048, 2048))
    return lambda: tools.transforms.integral_image(image)


@program
def maximum_3d(queue):
    tools = gputools_on(queue)
    volume = tools.OCLArray.from_array(noise(128, 192, 256))
    return lambda: tools.max_filter(volume, 7)


@program
def gaussian_blur(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(1536, 1536))
    return lambda: cle.gaussian_blur(image, sigma_x=2, sigma_y=2)


@program
def median_box(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(768, 768))
    return lambda: cle.median_box(image, radius_x=2, radius_y=2)


@program
def edges_3d(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(64, 256, 256))
    return lambda: cle.laplace_box(cle.sobel(image))


@program
def mean_sphere(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(1024, 1024))
    return lambda: cle.mean_sphere(image, radius_x=4, radius_y=4)


@program
def reslice(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(256, 256, 256))
    return lambda: cle.flip(cle.transpose_xz(image))


@program
def grey_histogram(queue):
    cle = clesperanto_on(queue)
    image = cle.push(noise(2048, 2048))
    return lambda: cle.histogram(image, num_bins=256, minimum_intensity=0, maximum_intensity=1, determine_min_max=False)


@program
def naive_product(queue):
    cle = clesperanto_on(queue)
    a = cle.push(noise(640, 640))
    return lambda: cle.multiply_matrix(a, a)
