package web

import (
	"strings"
	"testing"
)

func TestCutPatchKeepsEveryFile(t *testing.T) {
	file := func(name string, lines int) string {
		return "diff --git a/" + name + " b/" + name + "\n@@ -0,0 +1 @@\n" + strings.Repeat("+"+name+"\n", lines)
	}
	patch := file("a", 1000) + file("b", 2) + file("c", 500) + "diff --git a/d b/d\nold mode 100644\nnew mode 100755\n"
	for _, c := range []struct{ limit, cut, most int }{{len(patch), 0, len(patch)}, {4000, 1, 4200}, {400, 2, 650}, {0, 3, 400}} {
		got := cutPatch(patch, c.limit, "COMMAND")
		if strings.Count(got, "diff --git ") != 4 || !strings.Contains(got, "new mode") || strings.Count(got, "this file is left out") != c.cut ||
			strings.Contains(got, "see COMMAND") != (c.cut > 0) || len(got) > c.most || len(got) < c.limit {
			t.Errorf("%+v gave %d bytes:\n%.600s", c, len(got), got)
		}
	}
}

func TestCleanPatchKeepsLineEnds(t *testing.T) {
	if got, want := cleanPatch("-a\n+a\r\n+b\r-c\x1b[31m\n"), "-a\n+a\r\n+b␍-c\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
