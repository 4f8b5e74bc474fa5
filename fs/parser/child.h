/* What runs in a parser's process. */
#pragma once

/* The child's side, with the socket as its standard input. Returns the exit status. */
int parser_main(void);
