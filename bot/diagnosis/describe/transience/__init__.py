"""Which failures another attempt can mend."""
