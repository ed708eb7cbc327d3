# The globals that selene should know (see selene.toml). lua-language-server checks what is inside `vim`.
base: lua51
globals:
  vim:
    any: true
