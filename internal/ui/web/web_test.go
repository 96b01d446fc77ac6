package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/gittest"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// A driver writes a journal as a run's process does.
type driver struct {
	Options
	t       *testing.T
	journal *state.Journal
	lock    *os.File
	feed    *feed
}

func newDriver(t *testing.T, units int) *driver {
	d := &driver{t: t, Options: Options{Store: state.Store(t.TempDir()), Run: state.Open{Format: state.Format, ID: "run", Branch: "feature"}}}
	d.feed = &feed{store: d.Store, open: d.Run}
	d.start()
	d.record(state.Event{Open: &d.Run, Plan: plan(units), Start: &state.Start{}})
	return d
}

func plan(units int) *state.Plan {
	p := &state.Plan{}
	for i := range units {
		p.Units = append(p.Units, state.Spec{ID: fmt.Sprint("u", i), Rank: i})
	}
	return p
}

func (d *driver) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *driver) start() {
	lock, err := d.Store.Lock(d.Run)
	d.must(err)
	_, journal, err := state.ReadJournal(d.Store.Journal(d.Run.ID))
	d.must(err)
	d.lock, d.journal = lock, journal
	d.t.Cleanup(func() { lock.Close(); journal.Close() })
}

func (d *driver) record(events ...state.Event) {
	for _, e := range events {
		e.Time = time.Now()
		d.journal.Append(e)
	}
	d.must(d.journal.Sync())
}

func (d *driver) since(rev int) update {
	d.must(d.feed.refresh())
	return d.feed.since(rev)
}

func begin(unit string) state.Event { return state.Event{Begin: &state.Begin{Unit: unit, Key: unit}} }

func fail(unit, reason string) state.Event {
	return state.Event{Move: &state.Move{Unit: unit, To: state.Failed, Reason: reason, Failure: &state.Failure{Reason: reason}}}
}

func TestServerRefusals(t *testing.T) {
	d := newDriver(t, 1)
	s, err := Listen(d.Options, 0)
	d.must(err)
	served := make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	go func() { served <- s.Serve(ctx) }()
	defer func() { stop(); d.must(<-served) }()
	own := s.listener.Addr().String()
	if !strings.HasPrefix(own, "127.0.0.1:") || len(s.token) < 26 {
		t.Fatalf("the URL is %s", s.URL())
	}
	for _, c := range []struct {
		method, host, token string
		want                int
	}{
		{"GET", own, s.token, 200},
		{"GET", "localhost:8000", s.token, 200},
		{"GET", own, "", 403},
		{"GET", own, s.token[1:], 403},
		{"GET", own, s.token + "A", 403},
		{"GET", "site.example", s.token, 403},
		{"GET", "localhost.site.example:80", s.token, 403},
		{"POST", own, s.token, 405},
	} {
		for _, path := range []string{"/", "/update", "/unit"} {
			request, err := http.NewRequestWithContext(t.Context(), c.method, "http://"+own+path+"?id=u0&token="+c.token, nil)
			d.must(err)
			request.Host = c.host
			response, err := http.DefaultClient.Do(request)
			d.must(err)
			body, err := io.ReadAll(response.Body)
			d.must(err)
			response.Body.Close()
			if response.StatusCode != c.want || c.want != 200 && strings.Contains(string(body), "u0") {
				t.Errorf("%+v %s: %s\n%.200s", c, path, response.Status, body)
			}
			if policy := response.Header.Get("Content-Security-Policy"); c.want == 200 && path == "/" && !strings.HasPrefix(policy, "default-src 'none';") {
				t.Errorf("the page's policy is %q", policy)
			}
		}
	}
	if _, err := Listen(d.Options, uint16(s.listener.Addr().(*net.TCPAddr).Port)); err == nil || !strings.Contains(err.Error(), "--port") {
		t.Errorf("a port in use gave %v", err)
	}
}

func TestUpdatesHoldOnlyWhatChanged(t *testing.T) {
	d := newDriver(t, 10_000)
	first := d.since(0)
	if !first.Whole || len(first.Units) != 10_000 {
		t.Fatalf("the first update has %d units", len(first.Units))
	}
	d.record(begin("u7"), state.Event{Merger: &state.MergerJob{Stage: "baseline"}})
	second := d.since(first.Rev)
	if content, _ := json.Marshal(second); len(content) > 1000 || len(second.Units) != 1 || second.Units[0].State != state.Running || len(second.Jobs) != 1 {
		t.Fatalf("one start sent %.2000s", content)
	}
	d.record(fail("u7", "rare"))
	third := d.since(second.Rev)
	if len(third.Causes) != 1 || third.Units[0].Cause != 1 || len(third.Jobs) != 0 {
		t.Fatalf("a failure sent %+v", third)
	}
	d.record(fail("u8", "common"), fail("u9", "common"))
	if u := d.since(third.Rev); len(u.Units) != 3 || u.Units[0].Cause != 2 {
		t.Errorf("a larger cause did not renumber u7: %+v", u.Units)
	}
	if u := d.since(d.feed.rev); len(u.Units)+len(u.Jobs) > 0 || u.Causes != nil {
		t.Errorf("no change sent %+v", u)
	}
	d.record(state.Event{Plan: plan(2)})
	if u := d.since(d.feed.rev); !u.Whole || len(u.Units) != 2 || len(u.Jobs) != 1 || u.Causes == nil {
		t.Errorf("a new plan sent %+v", u)
	}
}

func TestAVerificationIsSentOnceWithThePlannedUnits(t *testing.T) {
	d := newDriver(t, 10)
	first := d.since(0)
	d.record(state.Event{Verification: &state.Verification{Kind: state.Screening, Job: 2, Units: []string{"u7", "gone", "u0"}, Count: 3}})
	second := d.since(first.Rev)
	if v := second.Verifications; len(v) != 1 || v[0].Job != 2 || v[0].Label != "screening 3 units" || !slices.Equal(v[0].Units, []int{7, 0}) {
		t.Fatalf("a screening sent %+v", v)
	}
	d.record(begin("u7"))
	if v := d.since(second.Rev).Verifications; len(v) > 0 {
		t.Errorf("it was sent again: %+v", v)
	}
	d.record(state.Event{Plan: plan(2)})
	if v := d.since(d.feed.rev).Verifications; len(v) != 1 || !slices.Equal(v[0].Units, []int{0}) {
		t.Errorf("a new plan sent %+v", v)
	}
}

func TestFeedFollowsACrashAResumeAndAClean(t *testing.T) {
	d := newDriver(t, 1)
	d.record(begin("u0"))
	rev := d.since(0).Rev
	d.must(d.lock.Close())
	u := d.since(rev)
	if u.Head.State != state.Interrupted || u.Units[0].State != state.Pending || u.Units[0].History[0].End == 0 {
		t.Fatalf("after the crash: %+v", u)
	}
	d.start()
	d.record(state.Event{Start: &state.Start{}, Move: &state.Move{Unit: "u0", To: state.Pending}}, begin("u0"))
	if u = d.since(u.Rev); u.Head.State != state.Active || u.Units[0].State != state.Running || len(u.Units[0].History) != 2 {
		t.Fatalf("after the resume: %+v", u)
	}
	d.must(os.RemoveAll(d.Store.Dir(d.Run.ID)))
	if err := d.feed.refresh(); err == nil || !strings.Contains(err.Error(), "removed") {
		t.Errorf("after the clean: %v", err)
	}
}

func TestFileSaysWhatItLeavesOut(t *testing.T) {
	d, repo := newDriver(t, 4), gittest.New(t, map[string]string{"a": ""})
	var err error
	d.Repo, err = git.Open(t.Context(), repo.Dir)
	d.must(err)
	defer d.Repo.Close()
	commit := repo.Commit(map[string]string{"a": strings.Repeat("a line\n", 50_000)})
	d.record(begin("u0"), begin("u1"), begin("u2"), state.Event{End: state.EndOf("u2", worker.Result{Commit: commit})}, fail("u2", "no"))
	log := d.Store.Logs(d.Run.ID).Log("u2")
	d.must(os.MkdirAll(filepath.Dir(log), 0o700))
	d.must(os.WriteFile(log, []byte("first\n"+strings.Repeat("noise\n", 50_000)+"last\n"), 0o600))
	d.since(0)

	s, err := d.feed.save(t.Context(), d.Options, 1, savedBytes)
	d.must(err)
	if !slices.Equal(slices.Collect(maps.Keys(s.Details)), []int{2}) || !strings.Contains(s.LeftOut, "2 units") {
		t.Fatalf("kept %d details, and says %q", len(s.Details), s.LeftOut)
	}
	var kept detail
	d.must(json.Unmarshal(s.Details[2], &kept))
	if log := kept.Attempts[0].Log; len(log) > savedLimits.log+200 || !strings.HasPrefix(log, "first") || !strings.HasSuffix(log, "last\n") || !strings.Contains(log, "left out; see ralph-fanout logs") {
		t.Errorf("the log has %d bytes: %.100q", len(log), log)
	}
	if len(kept.Diff) > savedLimits.diff+200 || !strings.Contains(kept.Diff, "left out; see ralph-fanout diff") {
		t.Errorf("the diff has %d bytes", len(kept.Diff))
	}
	if s, err = d.feed.save(t.Context(), d.Options, savedUnits, 1000); err != nil || !strings.Contains(s.LeftOut, "3 units") {
		t.Errorf("with no room: %+v, %v", s, err)
	}
}

func TestShardsReachAPageWhoseJournalIsStill(t *testing.T) {
	d := newDriver(t, 1)
	d.must(d.feed.refresh())
	for _, c := range []struct{ stored, shown string }{{"https://example.com/pull/1", "https://example.com/pull/1"}, {"javascript:alert(1)", ""}} {
		rev := d.feed.rev
		d.must(d.Store.WriteSplit("run", state.Split{Shards: []*state.Shard{{Branch: "b", Name: "@a", Units: []string{"u0"}, State: state.ShardOpen, URL: c.stored}}}))
		d.must(d.feed.refresh())
		d.must(d.feed.refresh())
		want := []shard{{Branch: "b", Name: "@a", Units: 1, State: state.ShardOpen, URL: c.shown}}
		if u := d.feed.since(rev); u.Rev != rev+1 || !slices.Equal(u.Head.Shards, want) {
			t.Errorf("after revision %d: got %d, %+v", rev, u.Rev, u.Head.Shards)
		}
	}
}
