package bisect

// Gates returns what the whole stack must pass, in order.
func (s Search) Gates() []Gate { return gatesOf(s.Units) }
