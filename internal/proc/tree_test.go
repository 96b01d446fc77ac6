package proc

import (
	"slices"
	"testing"
)

func TestFamilyFollowsTheProcessTable(t *testing.T) {
	const helper = 10
	row := func(pid, parent, session int, started int64) process {
		return process{pid: pid, parent: parent, session: session, started: started}
	}
	strangers := []process{row(1, 0, 1, 0), row(helper, 1, helper, 0), row(50, 1, 50, 0)}
	f := newProcessTree(20, helper)
	for _, reading := range []struct {
		name  string
		table []process
		want  []int
	}{
		{"descendants, in any order", []process{row(5, 21, 5, 1), row(21, 20, 20, 1), row(20, helper, 20, 1)}, []int{5, 20, 21}},
		{"orphans, by memory or by session", []process{row(21, 1, 21, 1), row(22, 1, 20, 2), row(6, 1, 5, 2)}, []int{6, 21, 22}},
		{"a pid that a stranger has taken", []process{row(22, 50, 50, 3), row(6, 1, 5, 2)}, []int{6}},
		{"a session id that a stranger has taken", []process{row(20, 50, 20, 4)}, nil},
	} {
		var got []int
		for _, p := range f.update(append(reading.table, strangers...)) {
			got = append(got, p.pid)
		}
		if slices.Sort(got); !slices.Equal(got, reading.want) {
			t.Errorf("%s: members = %v, want %v", reading.name, got, reading.want)
		}
	}
}
