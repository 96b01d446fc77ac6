package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockforge"
)

// A bench is the real program, a mock forge that has main and the fork's feature/a#1, and a clock that only sleeping moves.
type bench struct {
	*Client
	mock  *mockforge.Forge
	slept []time.Duration
}

const branch = "feature/a#1"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, f Forge) (*bench, *gittest.Repo) {
	program, err := exec.LookPath(f.Program)
	if err != nil {
		t.Skip(err)
	}
	mock, err := mockforge.Start(t.TempDir())
	must(t, err)
	t.Cleanup(mock.Stop)
	bin := t.TempDir()
	must(t, mock.Wrap(program, filepath.Join(bin, f.Program)))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	g := gittest.New(t, nil)
	g.Git("push", mock.Dir(mockforge.Project), "main", "main:dev")
	g.Commit(map[string]string{"a": "a"})
	g.Git("push", mock.Dir(mockforge.Fork), "main:"+branch)

	head, into := parseProject(mockforge.URL(f.Program, mockforge.Fork)), parseProject(mockforge.URL(f.Program, mockforge.Project))
	b, now := &bench{Client: f.Client(g.Dir, head, into, func(string) {}), mock: mock}, time.Now()
	b.now = func() time.Time { return now }
	b.sleep = func(_ context.Context, d time.Duration) error {
		b.slept, now = append(b.slept, d), now.Add(d)
		return nil
	}
	return b, g
}

func TestARequestFromAFork(t *testing.T) {
	for _, f := range []Forge{github, gitlab} {
		t.Run(f.Program, func(t *testing.T) {
			b, g := newBench(t, f)
			find := func(want State) Found {
				t.Helper()
				found, err := b.Find(t.Context(), branch)
				if err != nil || found.State != want || want != None && (found.Head != g.Head() || found.Number != 1) {
					t.Fatalf("want %q, got %+v, %v", want, found, err)
				}
				return found
			}
			r := Request{Branch: branch, Base: "dev", Title: "@file {owner}", Body: "--x :id \"é\"\n" + strings.Repeat("a", f.Limit-20) + "\n"}
			publish := func(found Found, writes int) {
				t.Helper()
				before := len(b.mock.Calls())
				got, err := b.Publish(t.Context(), r, found)
				if calls := b.mock.Calls()[before:]; err != nil || !strings.HasSuffix(got.URL, "/1") || len(calls) != writes {
					t.Fatalf("got %s, %v after %v", got.URL, err, calls)
				}
			}
			publish(find(None), 1)
			publish(find(Open), 0)
			r = Request{Branch: branch, Base: "main", Title: "New", Body: "Short", Draft: true, Retitle: true, Rebase: true}
			publish(find(Open), map[string]int{"gh": 2, "glab": 1}[f.Program])

			// Ours is on the second page, behind another fork's.
			for range perPage {
				b.mock.Add(mockforge.Request{From: "me/other", Branch: branch, State: "open"})
			}
			if got := find(Open); got.Title != "New" || got.Body != "Short" || got.Base != "main" || !got.Draft {
				t.Errorf("got %+v", got)
			}
			must(t, b.mock.End("squash", branch))
			find(Merged)
			if _, err := b.Publish(t.Context(), r, Found{}); err == nil || !strings.Contains(err.Error(), "no such head") {
				t.Errorf("the forge's reason is missing from %v", err)
			}
			if len(b.slept) < 2 || slices.Min(b.slept) != time.Second || slices.Max(b.slept) != time.Second {
				t.Errorf("slept %v between the writes", b.slept)
			}

			b.slept = nil
			b.mock.Refuse(mockforge.Refusal{Method: http.MethodGet, Status: 429, Header: map[string]string{"Retry-After": "7"}})
			if found, err := b.Find(t.Context(), "other"); err != nil || found.State != None || fmt.Sprint(b.slept) != "[7s]" {
				t.Errorf("got %+v, %v after %v", found, err, b.slept)
			}
		})
	}
}

func TestASecondaryLimitThatLasts(t *testing.T) {
	b, _ := newBench(t, github)
	for range maxRetries + 2 {
		b.mock.Refuse(mockforge.Refusal{Method: http.MethodGet, Status: 403, Message: "You have exceeded a secondary rate limit."})
	}
	// The second time, it does not call at all.
	for range 2 {
		if _, err := b.Find(t.Context(), branch); !errors.Is(err, ErrRateLimited) || fmt.Sprint(b.slept) != "[1m0s 2m0s 4m0s]" || len(b.mock.Calls()) != 4 {
			t.Errorf("got %v after %v and %v", err, b.slept, b.mock.Calls())
		}
	}
}

func TestPause(t *testing.T) {
	const date = "\nDate: Thu, 01 Jan 1970 00:16:40 GMT" // second 1000
	for _, c := range []struct {
		response string
		limited  bool
		pause    time.Duration
	}{
		{"403 Forbidden\nRetry-After: 30\nX-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 2000" + date, true, 30 * time.Second},
		{"429 Too Many\r\nRetry-After: Thu, 01 Jan 1970 00:17:00 GMT" + date, true, 20 * time.Second},
		{"403 Forbidden\nX-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 1100" + date, true, 101 * time.Second},
		{"429 Too Many\nRatelimit-Remaining: 0\nRatelimit-Reset: 900" + date, true, time.Second},
		{"201 Created\nX-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 1100" + date, false, 101 * time.Second},
		{"429 Too Many\nRetry-After: soon", true, time.Minute},
		{"422 Invalid\n\nwas submitted too quickly", true, time.Minute},
		{"200 OK\n\n{\"type\": \"RATE_LIMITED\"}", true, time.Minute},
		{"403 Forbidden\nX-Ratelimit-Remaining: 9\nX-Ratelimit-Reset: 1100\n\nnot accessible", false, 0},
		{"502 Bad Gateway", false, 0},
	} {
		r := parseResponse([]byte("HTTP/2.0 " + c.response + "\r\n\r\n"))
		if limited, pause := r.rateLimited(), r.pause(c.limited, 0, time.Now()); limited != c.limited || pause != c.pause {
			t.Errorf("%q: got %v, %v", c.response, limited, pause)
		}
	}
}
