"""Takes a lake of an older format to the current one."""
