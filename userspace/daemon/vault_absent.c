/* Without a vault, a gateway gets no brief, and ends. */
#include "daemon/vault.h"

__attribute__((weak)) void brief_write(const struct run *run, int fd)
{
	(void)run;
	close(fd);
}

__attribute__((weak)) void supply_write(const struct run *run, u32 credential, bool was_rejected,
					int fd)
{
	(void)credential;
	(void)was_rejected;
	brief_write(run, fd);
}

__attribute__((weak)) void vault_remove(uint32_t run)
{
	(void)run;
}

__attribute__((weak)) void vaults_sweep(void)
{
}
