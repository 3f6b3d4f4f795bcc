base: [runtimes/intel-gen9, chips/intel-uhd-620]
description: An Intel Gen9 GPU under its runtime of 2021, which launches children in scheduler rounds. It is a UHD 620.
