"""A simulated radar front-end for edgerad: seeded seas and SAR chips, on disk or on the wire."""
