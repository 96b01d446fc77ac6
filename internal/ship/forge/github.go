package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// GitHub takes 65,536 characters, which are never more than their bytes.
var github = Forge{Program: "gh", Limit: 65536, hostVariable: "GH_HOST", connect: connectGitHub}

type githubAPI struct {
	*Client
	from, to githubRepo
}

type githubRepo struct {
	ID       int64
	FullName string `json:"full_name"`
	Owner    struct{ Login string }
}

type githubPull struct {
	Number             int
	Node               string `json:"node_id"`
	URL                string `json:"html_url"`
	MergedAt           string `json:"merged_at"`
	State, Title, Body string
	Draft              bool
	Head, Base         struct {
		Ref, SHA string
		Repo     *githubRepo // nil for a fork that is deleted
	}
}

type githubFields struct {
	Title    string `json:"title,omitempty"`
	Body     string `json:"body,omitempty"`
	Base     string `json:"base,omitempty"`
	Head     string `json:"head,omitempty"`
	HeadRepo string `json:"head_repo,omitempty"`
	Draft    bool   `json:"draft,omitempty"`
}

func connectGitHub(ctx context.Context, c *Client) (api, error) {
	g := &githubAPI{Client: c}
	// For a remote that is a folder, gh fills in the repository that it knows.
	err := c.call(ctx, http.MethodGet, "repos/"+cmp.Or(c.into.Path, "{owner}/{repo}"), nil, &g.to)
	if g.from = g.to; err == nil && fromFork(c.head, c.into) {
		err = c.call(ctx, http.MethodGet, "repos/"+c.head.Path, nil, &g.from)
	}
	return g, err
}

func (g *githubAPI) pulls() string { return "repos/" + g.to.FullName + "/pulls" }

func (g *githubAPI) list(ctx context.Context, branch string, page int) (found []Found, more bool, err error) {
	var pulls []githubPull
	path := fmt.Sprintf("%s?state=all&head=%s&per_page=%d&page=%d", g.pulls(), url.QueryEscape(g.from.Owner.Login+":"+branch), perPage, page)
	err = g.call(ctx, http.MethodGet, path, nil, &pulls)
	for _, p := range pulls {
		// An organisation may have both a repository and its fork.
		if p.Head.Ref == branch && p.Head.Repo != nil && p.Head.Repo.ID == g.from.ID {
			found = append(found, p.found())
		}
	}
	return found, len(pulls) == perPage, err
}

func (g *githubAPI) create(ctx context.Context, r Request) (Found, error) {
	fields := githubFields{Title: r.Title, Body: r.Body, Base: r.Base, Head: r.Branch, Draft: r.Draft}
	if g.from.ID != g.to.ID {
		fields.Head = g.from.Owner.Login + ":" + r.Branch
		if g.from.Owner == g.to.Owner {
			fields.HeadRepo = g.from.FullName
		}
	}
	var p githubPull
	if err := g.call(ctx, http.MethodPost, g.pulls(), fields, &p); err != nil {
		return Found{}, err
	}
	return p.found(), nil
}

func (g *githubAPI) update(ctx context.Context, have, want Found) error {
	fields := githubFields{Title: changed(have.Title, want.Title), Body: changed(have.Body, want.Body), Base: changed(have.Base, want.Base)}
	if fields != (githubFields{}) {
		if err := g.call(ctx, http.MethodPatch, fmt.Sprintf("%s/%d", g.pulls(), have.Number), fields, &struct{}{}); err != nil {
			return err
		}
	}
	if want.Draft == have.Draft {
		return nil
	}
	// REST cannot do this.
	mutation := struct {
		Query string `json:"query"`
	}{fmt.Sprintf("mutation { convertPullRequestToDraft(input: {pullRequestId: %q}) { clientMutationId } }", have.node)}
	return g.call(ctx, http.MethodPost, "graphql", mutation, &struct{}{})
}

func (p githubPull) found() Found {
	f := Found{State: Closed, Number: p.Number, URL: p.URL, Head: p.Head.SHA, Base: p.Base.Ref, Title: p.Title, Body: p.Body, Draft: p.Draft, node: p.Node}
	if p.MergedAt != "" {
		f.State = Merged
	} else if p.State == "open" {
		f.State = Open
	}
	return f
}
