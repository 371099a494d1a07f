find_package(Eigen3 REQUIRED NO_MODULE)
undula_test(core_test undula_core Eigen3::Eigen)
