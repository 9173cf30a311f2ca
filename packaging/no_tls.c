/* Stands in for every GnuTLS function in the static build: see cmake/Static.cmake. */

int tls_is_absent(void);

int tls_is_absent(void)
{
	return -1;
}
