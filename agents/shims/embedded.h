/* The files in this folder as text, which the build generates. */
#ifndef AGENTS_SHIMS_EMBEDDED_H
#define AGENTS_SHIMS_EMBEDDED_H

/* Every file that `install` writes says this, and no other is ever replaced or removed. */
#define INSTALLED_MARK "Written by `unturn install`, which replaces any edits."

extern const char shim_bridge_ts[], shim_pi_ts[], shim_hermes_py[];
extern const char shim_opencode_session_ts[], shim_opencode_server_ts[], shim_opencode_tui_ts[];

#endif
