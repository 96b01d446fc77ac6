package config

import (
	"fmt"
	"strings"
)

// Resolved are the settings in force, and where each came from.
type Resolved struct {
	Settings
	origins map[string]Layer
	values  Values
}

// Resolve applies layers over the defaults, each over those before it.
func Resolve(layers ...Layer) (Resolved, error) {
	r := Resolved{origins: map[string]Layer{}, values: Values{}}
	for _, f := range fields {
		var values []string
		origin, given := Layer{}, false
		if value, ok := f.Tag.Lookup("default"); ok {
			values, given = []string{value}, true
		}
		for _, l := range layers {
			own, sets := l.Values[f.key]
			switch {
			case l.enables(f) && l.rivals(f):
				return r, fmt.Errorf("%s conflicts with %s; give only one of them", l.describe(f), l.rivalName(f))
			case sets:
				values, origin, given = own, l, true
			case l.rivals(f):
				values, origin, given = nil, Layer{}, false
			}
		}
		if !given {
			continue
		}
		if err := f.set(&r.Settings, values); err != nil {
			return r, fmt.Errorf("%s %w", origin.describe(f), err)
		}
		r.origins[f.key], r.values[f.key] = origin, values
	}
	return r, nil
}

func (l Layer) rivalName(f field) string {
	for _, other := range fields {
		if other.key != f.key && other.Tag.Get("rival") == f.Tag.Get("rival") && l.enables(other) {
			return l.describe(other)
		}
	}
	return ""
}

// Given reports whether the user set key, in any way.
func (r Resolved) Given(key string) bool { return r.origins[key].Origin != Default }

// Origin says where a setting came from, as in "--jobs" or "jobs in ralph-fanout.toml".
func (r Resolved) Origin(key string) string {
	f, _ := lookup(key)
	return r.origins[key].describe(f)
}

// Text returns a setting's value for people to read, or "" when it has none.
func (r Resolved) Text(key string) string { return strings.Join(r.values[key], "; ") }

// Load resolves the settings of the checkout at root: its file, the variables and flags.
func Load(root string, flags Layer) (Resolved, error) {
	env := FromEnv()
	file, err := FromFile(root, env, flags)
	if err != nil {
		return Resolved{}, err
	}
	return Resolve(file, env, flags)
}
