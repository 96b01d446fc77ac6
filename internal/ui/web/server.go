package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

// A Server shows one run, read-only, to those on this machine who have its URL.
type Server struct {
	options  Options
	listener net.Listener
	token    string

	mu   sync.Mutex
	feed *feed
}

// Listen reads the run and binds a loopback port: any free one if port is 0.
func Listen(o Options, port uint16) (*Server, error) {
	s := &Server{options: o, token: rand.Text(), feed: &feed{store: o.Store, open: o.Run}}
	err := s.feed.refresh()
	if err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err != nil {
		return nil, fmt.Errorf("%w; give another --port, or none to take a free one", err)
	}
	return s, nil
}

// URL is the page's address, token included.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/?token=%s", s.listener.Addr(), s.token) }

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.servePage)
	routes.HandleFunc("GET /update", s.serveUpdate)
	routes.HandleFunc("GET /unit", s.serveUnit)
	server := &http.Server{Handler: s.guard(routes), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// guard takes the token from the URL every time: a cookie would also go to every other port of the host.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		// Any other name may be a site's own, pointed at this machine. The port may be a tunnel's.
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case host != "127.0.0.1" && host != "localhost" && host != "::1":
			http.Error(w, "This page is served only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(s.token)) != 1:
			http.Error(w, "The token is missing or wrong, or `ralph-fanout ui` has been restarted and has a new one. Open the whole URL that it last printed.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) update(since int) (update, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.feed.refresh(); err != nil {
		return update{}, err
	}
	return s.feed.since(since), nil
}

func (s *Server) servePage(w http.ResponseWriter, _ *http.Request) {
	u, err := s.update(0)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	p := newPage(boot{Update: u})
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.Policy()+"; frame-ancestors 'none'")
	_ = p.write(w) // the browser has gone
}

func (s *Server) serveUpdate(w http.ResponseWriter, r *http.Request) {
	since, _ := strconv.Atoi(r.URL.Query().Get("since")) // 0 is everything
	u, err := s.update(since)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	sendJSON(w, u)
}

func (s *Server) serveUnit(w http.ResponseWriter, r *http.Request) {
	var d *detail
	s.mu.Lock()
	if u := s.feed.named[r.URL.Query().Get("id")]; u != nil {
		d = newDetail(s.feed.run, u)
	}
	s.mu.Unlock()
	if d == nil {
		http.Error(w, "The run has no such unit.", http.StatusNotFound)
		return
	}
	d.load(r.Context(), s.options, servedLimits)
	sendJSON(w, d)
}

func sendJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the browser has gone
}
