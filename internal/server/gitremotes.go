package server

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/gitrepo"
	"github.com/millrace/millrace/internal/lists"
)

const transferTimeout = 10 * time.Minute

func (s *Server) addGitRemotes() {
	registerGit(s, gitRoute(http.MethodGet, "/remotes", "list-git-remotes", "List the remotes"), gitRemotes)
	registerGit(s, gitRoute(http.MethodPut, "/remotes/{name}", "set-git-remote", "Add or replace a remote"), gitSetRemote)
	registerGit(s, gitRoute(http.MethodDelete, "/remotes/{name}", "delete-git-remote", "Remove a remote"), gitDeleteRemote)
	registerGit(s, gitRoute(http.MethodPost, "/fetch", "git-fetch", "Learn of a remote's commits, and change no file"), s.gitTransfer((*gitrepo.Link).Fetch))
	registerGit(s, gitRoute(http.MethodPost, "/push", "git-push", "Send the current branch to a remote"), s.gitTransfer((*gitrepo.Link).Push))
	pull := gitRoute(http.MethodPost, "/pull", "git-pull", "Merge a remote's commits, or show the conflicts and change nothing")
	pull.MaxBody = maxDraftBody
	registerGit(s, pull, s.gitPull)
}

type gitRemoteList struct {
	Remotes []gitrepo.Remote `json:"remotes"`
}

func gitRemotes(_ context.Context, repo *gitrepo.Repo, _ *struct{}) (gitRemoteList, error) {
	remotes, err := repo.Remotes()
	return gitRemoteList{lists.Map(remotes, func(r gitrepo.Remote) gitrepo.Remote {
		r.URL = gitrepo.WithoutLogin(r.URL)
		return r
	})}, err
}

func gitSetRemote(ctx context.Context, repo *gitrepo.Repo, in *struct {
	Name string `path:"name"`
	Body gitrepo.Remote
}) (gitRemoteList, error) {
	in.Body.Name = in.Name
	Note(ctx, "%s", gitrepo.WithoutLogin(in.Body.URL))
	if err := repo.SetRemote(in.Body); err != nil {
		return gitRemoteList{}, err
	}
	return gitRemotes(ctx, repo, nil)
}

func gitDeleteRemote(ctx context.Context, repo *gitrepo.Repo, in *struct {
	Name string `path:"name"`
}) (gitRemoteList, error) {
	if err := repo.DeleteRemote(in.Name); err != nil {
		return gitRemoteList{}, err
	}
	return gitRemotes(ctx, repo, nil)
}

// RemoteChoice is the part of a body that names a remote.
type RemoteChoice struct {
	Remote      string `json:"remote,omitempty" doc:"By default origin, or else the first"`
	Environment string `json:"environment,omitempty" doc:"The one whose secrets sign in; the project's first by default"`
}

// withLink lets transfers take turns, since each moves the references of what was fetched.
func (s *Server) withLink(ctx context.Context, repo *gitrepo.Repo, choice RemoteChoice, work func(*gitrepo.Link, context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	env, err := s.workingEnvironment(ctx, Drafts{Environment: choice.Environment}, needSecrets)
	if err != nil {
		return err
	}
	link, err := repo.Link(choice.Remote, env.Secrets)
	if err != nil {
		return err
	}
	if !s.transferring.TryLock() {
		return Errorf(http.StatusConflict, "another fetch, pull or push is under way; try again when it has ended")
	}
	defer s.transferring.Unlock()
	return fromSite(work(link, ctx))
}

func (s *Server) gitTransfer(work func(*gitrepo.Link, context.Context) error) func(context.Context, *gitrepo.Repo, *struct{ Body *RemoteChoice }) (gitrepo.GitStatus, error) {
	return func(ctx context.Context, repo *gitrepo.Repo, in *struct{ Body *RemoteChoice }) (gitrepo.GitStatus, error) {
		return statusAfter(repo, s.withLink(ctx, repo, *cmp.Or(in.Body, new(RemoteChoice)), work))
	}
}

type pullOrder struct {
	RemoteChoice
	Resolutions gitrepo.Resolutions `json:"resolutions,omitzero"`
}

func (s *Server) gitPull(ctx context.Context, repo *gitrepo.Repo, in *struct{ Body *pullOrder }) (pulled gitrepo.Pulled, _ error) {
	order := cmp.Or(in.Body, new(pullOrder))
	err := s.withLink(ctx, repo, order.RemoteChoice, func(link *gitrepo.Link, ctx context.Context) (err error) {
		pulled, err = link.Pull(ctx, authorOf(ctx), order.Resolutions)
		return err
	})
	if err == nil {
		Note(ctx, "%s: %s", pulled.Theirs, pulled.Outcome)
	}
	return pulled, err
}
