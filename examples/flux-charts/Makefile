.PHONY: vpas check

vpas:
	vpagen render

check:
	vpagen render --check
