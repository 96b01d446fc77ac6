// Package forge pushes branches, and reads, opens and updates pull requests through gh and glab.
package forge

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Request is a pull request as it should be.
type Request struct {
	Branch, Base string
	Title, Body  string
	Draft        bool
	// Retitle and Rebase also change the title and the base of a request that exists.
	Retitle, Rebase bool
}

// A State is what has become of a request.
type State string

// The states. None is that of a branch which has never had a request.
const (
	None   State = ""
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// Found is a request as the forge has it.
type Found struct {
	State  State
	Number int
	URL    string
	// Head is the commit that it proposes. It is known after the branch is deleted, too.
	Head              string
	Base, Title, Body string
	Draft             bool

	node string // its id in GitHub's GraphQL API
}

// A Forge is one program, and the API behind it.
type Forge struct {
	Program string
	// Limit is the most bytes of a body.
	Limit int

	hostVariable string
	connect      func(context.Context, *Client) (api, error)
}

// An api is a forge's REST API, for requests from one project into another.
type api interface {
	// list returns a page of a branch's requests, newest first, and whether there may be more.
	list(ctx context.Context, branch string, page int) (found []Found, more bool, err error)
	create(context.Context, Request) (Found, error)
	// update gives a request the title, body and base of want, and makes it a draft if want is one.
	update(ctx context.Context, have, want Found) error
}

const perPage = 100

// Choose returns the forge of this program, or else the one that a project's host suggests.
func Choose(program string, p Project) Forge {
	switch {
	case program == gitlab.Program, program == "" && strings.Contains(p.Host, "gitlab"):
		return gitlab
	case program == "" && !strings.Contains(p.Host, "github") && !proc.OnPath(github.Program) && proc.OnPath(gitlab.Program):
		return gitlab
	}
	return github
}

// Check fails unless the forge's program is installed.
func (f Forge) Check() error {
	if !proc.OnPath(f.Program) {
		return fmt.Errorf("%s is not on PATH; install it and run `%[1]s auth login`, or push the branch yourself and paste in `ralph-fanout report`", f.Program)
	}
	return nil
}

// A Client makes one call at a time, within the forge's rate limits.
type Client struct {
	forge      Forge
	dir, host  string
	head, into Project
	warn       func(string)
	api        api
	// next and nextWrite are the earliest times for a call, and for one that changes something.
	next, nextWrite time.Time
	now             func() time.Time
	sleep           func(context.Context, time.Duration) error
}

// Client is for requests from branches of head into those of into. It runs the
// program in dir, and tells warn when it has to wait.
func (f Forge) Client(dir string, head, into Project, warn func(string)) *Client {
	return &Client{forge: f, dir: dir, head: head, into: into, warn: warn, now: time.Now, sleep: sleep}
}

// connect asks the forge for the projects, since a remote may still have the name of one that has moved.
func (c *Client) connect(ctx context.Context) error {
	if c.api != nil {
		return nil
	}
	c.host = c.into.apiHost(ctx)
	api, err := c.forge.connect(ctx, c)
	if err == nil {
		c.api = api
	}
	return err
}

// Find returns the open request from a branch, or else its latest.
func (c *Client) Find(ctx context.Context, branch string) (Found, error) {
	if err := c.connect(ctx); err != nil {
		return Found{}, err
	}
	var latest Found
	for page := 1; ; page++ {
		list, more, err := c.api.list(ctx, branch, page)
		if err != nil {
			return Found{}, err
		}
		for _, found := range list {
			if found.URL = text.Line(found.URL); found.State == Open {
				return found, nil
			}
			latest = cmp.Or(latest, found)
		}
		if !more {
			return latest, nil
		}
	}
}

// Publish updates found if it is open and differs from r. If it is not open, it opens a new request.
func (c *Client) Publish(ctx context.Context, r Request, found Found) (Found, error) {
	if err := c.connect(ctx); err != nil {
		return found, err
	}
	if found.State != Open {
		opened, err := c.api.create(ctx, r)
		opened.URL = text.Line(opened.URL)
		return opened, err
	}
	want := found
	want.Draft = found.Draft || r.Draft
	// The forges trim a body, and one that is saved in the browser gets CRLF.
	if strings.TrimSpace(text.Clean(found.Body)) != strings.TrimSpace(text.Clean(r.Body)) {
		want.Body = r.Body
	}
	if r.Retitle {
		want.Title = r.Title
	}
	if r.Rebase {
		want.Base = r.Base
	}
	if want == found {
		return found, nil
	}
	if err := c.api.update(ctx, found, want); err != nil {
		return found, err
	}
	return want, nil
}

// changed is want, or "" if that is what we have. An update leaves out what stays.
func changed(have, want string) string {
	if have == want {
		return ""
	}
	return want
}
