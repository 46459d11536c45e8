"""The predict route, and the monitors on its traffic."""
