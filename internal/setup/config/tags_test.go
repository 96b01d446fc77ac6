package config

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
)

// A change here would run every failed unit of every stored run again.
func TestTheApproachIsHashedAsReleased(t *testing.T) {
	all := Settings{Common: Common{Model: "m", AgentArg: []string{"a", "b"}, Codemod: "c", Permissions: "p", AllowCommand: []string{"ac"}, AllowDomain: []string{"ad"},
		MergeGate: []string{"mg"}, DoneWhen: "dw", Fix: []string{"f"}, Protect: []string{"pr"}, Allow: []string{"al"}, Regenerate: []string{"r"}, Union: []string{"u"},
		Verify: true, Jobs: 9, Budget: 1}}
	for _, tt := range []struct {
		settings   Settings
		part, want string
	}{
		{Settings{}, "agent", `["" [] "" "" [] []]`},
		{Settings{}, "gates", `[[] "" [] [] [] [] [] "false false"]`},
		{all, "agent", `["m" ["a" "b"] "c" "p" ["ac"] ["ad"]]`},
		{all, "gates", `[["mg"] "dw" ["f"] ["pr"] ["al"] ["r"] ["u"] "true false"]`},
	} {
		if got := fmt.Sprintf("%q", tt.settings.Approach(tt.part)); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.part, got, tt.want)
		}
	}
}

func TestANewSettingChangesTheApproachOnlyWhenSet(t *testing.T) {
	type settings struct {
		New int    `approach:"gates"`
		Old string `approach:"gates,fixed"`
	}
	declared := reflect.TypeFor[settings]()
	both := []field{{"new", declared.Field(0)}, {"old", declared.Field(1)}}
	for value, want := range map[settings][]any{{0, "o"}: {"o"}, {2, "o"}: {"o", "new=2"}} {
		if got := approach(reflect.ValueOf(value), both, "gates"); !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", value, got, want)
		}
	}
}

func TestTagsAreSpelledRight(t *testing.T) {
	for _, f := range fields {
		if !slices.Contains([]string{"", "agent", "gates", "agent,fixed", "gates,fixed"}, f.Tag.Get("approach")) || !slices.Contains([]string{"", "always", "never"}, Shown(f.key)) {
			t.Errorf("%s: %s", f.key, f.Tag)
		}
	}
}
