package view

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestCommitBody(t *testing.T) {
	for _, tt := range []struct {
		account state.Account
		role    state.Role
		want    string
	}{
		{want: ""},
		{account: state.Account{Summary: "Did it."}, role: state.ByHand, want: ""},
		{account: state.Account{Summary: "Edited /work/app/a.go.", Notes: []string{"one", "two"}}, want: "> Edited a.go.\n>\n> NOTE: one\n>\n> NOTE: two"},
		{account: state.Account{Summary: "A whole sentence. And half of ano…"}, want: "> A whole sentence."},
		{account: state.Account{Summary: strings.Repeat("x", 69) + " Ralph-Unit: other"}, want: "> " + strings.Repeat("x", 69) + "\n> Ralph-Unit: other"},
		{account: state.Account{Summary: "Fixes #12, closes: o/r#3, fixed it [skip ci]"}, want: "> Fixes (#12), closes: (o/r#3), fixed it (skip ci)"},
	} {
		u := &state.Unit{Account: tt.account, History: []state.Attempt{{Begin: state.Begin{Role: tt.role}}}}
		if got := CommitBody(u, ReportOptions{Folders: map[string]string{"/work/app": "."}}); got != tt.want {
			t.Errorf("%v: got\n%s", tt.account, got)
		}
	}
}
