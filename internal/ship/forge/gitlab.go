package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

var gitlab = Forge{Program: "glab", Limit: 1_000_000, hostVariable: "GITLAB_HOST", connect: connectGitLab}

// draftPrefix, in its title, is what makes a request a draft.
const draftPrefix = "Draft: "

type gitlabAPI struct {
	*Client
	from, to gitlabProject
}

type gitlabProject struct {
	ID           int64
	RemoveSource bool `json:"remove_source_branch_after_merge"`
}

type gitlabRequest struct {
	IID                            int
	URL                            string `json:"web_url"`
	Source                         int64  `json:"source_project_id"`
	Target                         string `json:"target_branch"`
	State, SHA, Title, Description string
	Draft                          bool
}

type gitlabFields struct {
	Title        string `json:"title,omitempty"`
	Description  string `json:"description,omitempty"`
	Target       string `json:"target_branch,omitempty"`
	Source       string `json:"source_branch,omitempty"`
	Project      int64  `json:"target_project_id,omitempty"`
	RemoveSource bool   `json:"remove_source_branch,omitempty"`
}

func connectGitLab(ctx context.Context, c *Client) (api, error) {
	g := &gitlabAPI{Client: c}
	// For a remote that is a folder, glab fills in the project that it knows.
	err := c.call(ctx, http.MethodGet, "projects/"+cmp.Or(url.PathEscape(c.into.Path), ":fullpath"), nil, &g.to)
	if g.from = g.to; err == nil && fromFork(c.head, c.into) {
		err = c.call(ctx, http.MethodGet, "projects/"+url.PathEscape(c.head.Path), nil, &g.from)
	}
	return g, err
}

func (p gitlabProject) requests() string { return fmt.Sprintf("projects/%d/merge_requests", p.ID) }

func (g *gitlabAPI) list(ctx context.Context, branch string, page int) (found []Found, more bool, err error) {
	var requests []gitlabRequest
	path := fmt.Sprintf("%s?state=all&source_branch=%s&per_page=%d&page=%d", g.to.requests(), url.QueryEscape(branch), perPage, page)
	err = g.call(ctx, http.MethodGet, path, nil, &requests)
	for _, r := range requests {
		// Anyone's fork may have a branch of the same name.
		if r.Source == g.from.ID {
			found = append(found, r.found())
		}
	}
	return found, len(requests) == perPage, err
}

func (g *gitlabAPI) create(ctx context.Context, r Request) (Found, error) {
	fields := gitlabFields{Title: gitlabTitle(r.Title, r.Draft), Description: r.Body, Target: r.Base, Source: r.Branch, Project: g.to.ID, RemoveSource: g.to.RemoveSource}
	var opened gitlabRequest
	if err := g.call(ctx, http.MethodPost, g.from.requests(), fields, &opened); err != nil {
		return Found{}, err
	}
	return opened.found(), nil
}

func (g *gitlabAPI) update(ctx context.Context, have, want Found) error {
	fields := gitlabFields{Description: changed(have.Body, want.Body), Target: changed(have.Base, want.Base),
		Title: changed(gitlabTitle(have.Title, have.Draft), gitlabTitle(want.Title, want.Draft))}
	if fields == (gitlabFields{}) {
		return nil // GitLab would refuse it
	}
	return g.call(ctx, http.MethodPut, fmt.Sprintf("%s/%d", g.to.requests(), have.Number), fields, &struct{}{})
}

func gitlabTitle(title string, draft bool) string {
	if draft {
		return draftPrefix + strings.TrimPrefix(title, draftPrefix)
	}
	return title
}

func (r gitlabRequest) found() Found {
	f := Found{State: Open, Number: r.IID, URL: r.URL, Head: r.SHA, Base: r.Target, Title: strings.TrimPrefix(r.Title, draftPrefix), Body: r.Description, Draft: r.Draft}
	// The others are "opened", and "locked" while it is being merged.
	if s := State(r.State); s == Merged || s == Closed {
		f.State = s
	}
	return f
}
