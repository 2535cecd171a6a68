"""Vehicles in SAR chips."""
