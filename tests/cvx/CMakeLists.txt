undula_test(cvx_test undula_cvx)
