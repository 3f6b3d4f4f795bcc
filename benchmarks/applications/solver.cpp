// A workload of the header-only library ViennaCL, for driver.py: 30 steps of conjugate gradients on a Poisson problem.
// g++ -O2 -shared -fPIC solver.cpp -o libsolver.so -lOpenCL
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/tools/matrix_generation.hpp>

static viennacl::compressed_matrix<float>* matrix;
static viennacl::vector<float>*loads, *solution;

extern "C" void setup(const char*) {
  matrix = new viennacl::compressed_matrix<float>();
  viennacl::tools::generate_fdm_laplace(*matrix, 512, 512);
  loads = new viennacl::vector<float>(viennacl::scalar_vector<float>(matrix->size1(), 1));
  solution = new viennacl::vector<float>(matrix->size1());
}

extern "C" void run() {
  *solution = viennacl::linalg::solve(*matrix, *loads, viennacl::linalg::cg_tag(1e-12, 30));
  viennacl::backend::finish();
}

extern "C" double check() { return float((*solution)[solution->size() / 2 + 256]); }
