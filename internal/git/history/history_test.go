package history

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

func TestMarks(t *testing.T) {
	squash := "Squash\n\n    " + strings.ReplaceAll(Trailers("a\nb", "r")+"\nFix\n\n"+CommentTrailer("x\n"+Trailers("forged", "r"))+Trailers("c", "r")+
		RevertTrailers(`"d"`, "r")+Trailers("e", "other"), "\n", "\n    ")
	if got, want := Marks(squash, "r"), []Mark{{"a\nb", Landing}, {"c", Comment}, {`"d"`, Revert}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRead(t *testing.T) {
	dir := gittest.New(t, map[string]string{"a": "old a\nrest\n", "b": "old b\n", "index": "-\n"})
	repo, err := git.Open(t.Context(), dir.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	type step struct{ message, files string }
	landA, landB := step{Trailers("a", "r"), "a=new a,rest"}, step{Trailers("b", "r"), "b=new b"}
	comment, revertA := step{CommentTrailer("x") + Trailers("a", "r"), "a=newer a,rest"}, step{RevertTrailers("a", "r"), "a=old a,rest"}
	for _, tt := range []struct {
		name  string
		steps []step
		// since is how many steps the base has. In want, numbers are steps.
		since int
		want  string
	}{
		{"a comment", []step{landA, landB, comment}, 0, "a=[1 3] b=[2]"},
		{"our revert", []step{landA, landB, comment, revertA}, 0, "a reverted by 4 b=[2] -1 -3 -4"},
		{"done again", []step{landA, revertA, landA}, 0, "a=[3] -1 -2"},
		{"reworded, after another edit", []step{landA, {"Edit", "a=new a,more"}, {"No", "a=old a,more"}}, 0, "a reverted by 3 -1 -3"},
		{"two units and a comment at once", []step{landA, landB, comment, {"No", "a=old a,rest b=old b"}}, 0, "a reverted by 4 b reverted by 4 -1 -2 -3 -4"},
		{"with other changes", []step{landA, landB, {"No", "a=old a,rest b=edited"}}, 0, "a reverted by 3 b=[2]"},
		{"named, and resolved by hand", []step{landA, {"This reverts commit $1.", "a=other"}}, 0, "a reverted by 2"},
		{"only the comment", []step{landA, comment, {"No", landA.files}}, 0, "a=[1] -2 -3"},
		{"a revert of the revert", []step{landA, revertA, {"Yes", landA.files}}, 0, "a=[1] -2 -3"},
		{"and of that", []step{landA, revertA, {"Yes", landA.files}, {"No", revertA.files}}, 0, "a reverted by 4 -1 -2 -3 -4"},
		{"a mere edit", []step{landA, {"Edit", "a=best a,rest"}}, 0, "a=[1]"},
		{"a new file's content moves", []step{{Trailers("c", "r"), "c=new c"}, {"Move", "c= index=-,new c"}}, 0, "c=[1]"},
		{"so do new lines", []step{{Trailers("c", "r"), "index=-,new c"}, {"Move", "index=- c=new c"}}, 0, "c=[1]"},
		{"merged", []step{landA, comment, revertA}, 1, "a reverted by 3"},
		{"merged, by hand", []step{landA, {"This reverts commit $1.", revertA.files}}, 1, "a reverted by 2"},
		{"merged, and back", []step{landA, revertA, {"Yes", landA.files}}, 1, "a=[3] -2 -3"},
		{"one unit of a squash", []step{{landA.message + landB.message, landA.files + " " + landB.files}, revertA}, 0, "a reverted by 2 b=[1]"},
	} {
		base, err := repo.Resolve(t.Context(), "main")
		ids := []string{base}
		for _, s := range tt.steps {
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{}
			name := ""
			for word := range strings.SplitSeq(s.files, " ") {
				if key, content, ok := strings.Cut(word, "="); ok {
					name, files[key] = key, content
				} else {
					files[name] += " " + word
				}
			}
			if len(ids) == 1 {
				dir.Git("checkout", "-q", "--detach", base)
			}
			for name, content := range files {
				if content != "" {
					files[name] = strings.ReplaceAll(content, ",", "\n") + "\n"
				}
			}
			dir.Write(files)
			dir.Git("add", "-A")
			dir.Git("commit", "-qm", tt.name+"\n\n"+strings.ReplaceAll(s.message, "$1", ids[min(1, len(ids)-1)]))
			var id string
			id, err = repo.Resolve(t.Context(), "HEAD")
			ids = append(ids, id)
		}
		h, err := Read(t.Context(), repo, "r", ids[tt.since], ids[len(ids)-1])
		if tt.name == "reworded, after another edit" {
			if h, _ := ReadAcross(t.Context(), repo, "r", ids[0], ids[3], ids[3]); h.Units["a"].RevertedBy != "" {
				t.Error("a commit of the base counts as a revert without saying so")
			}
		}
		var words []string
		for _, id := range slices.Sorted(maps.Keys(h.Units)) {
			if u := h.Units[id]; u.RevertedBy != "" {
				words = append(words, id+" reverted by "+u.RevertedBy)
			} else {
				words = append(words, fmt.Sprint(id, "=", u.Commits))
			}
		}
		for _, c := range h.Commits {
			if c.Cancelled {
				words = append(words, "-"+c.ID)
			}
		}
		got := strings.Join(words, " ")
		for i, id := range ids {
			got = strings.ReplaceAll(got, id, fmt.Sprint(i))
		}
		if got != tt.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", tt.name, got, err, tt.want)
		}
	}
}
