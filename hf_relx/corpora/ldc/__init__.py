"""Readers for the LDC's relation corpora, ACE 2005 and ERE."""
