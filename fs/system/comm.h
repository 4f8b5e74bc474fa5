/* The names of probefs's own threads and processes. */
#pragma once

#define DAEMON_COMM "probefs"
#define PARSER_COMM "probefs-parser"
#define SUPERVISOR_COMM "probefs-guard"
