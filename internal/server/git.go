package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/gitrepo"
)

func gitRoute(method, path, id, summary string) Route {
	return Route{Method: method, Path: V1 + "/git" + path, Access: Editor, ID: id, Tag: "Git", Summary: summary}
}

// registerGit adds a route that needs the project's repository.
func registerGit[I, O any](s *Server, route Route, handler func(context.Context, *gitrepo.Repo, *I) (O, error)) {
	Register(s, route, func(ctx context.Context, in *I) (*Reply[O], error) {
		repo, err := gitrepo.Open(s.files())
		if err != nil {
			return nil, err
		}
		return reply(handler(ctx, repo, in))
	})
}

func (s *Server) addGit() {
	Register(s, gitRoute(http.MethodGet, "/status", "get-git-status", "Give the branch, and the changes that are not committed"), s.gitStatus)
	Register(s, gitRoute(http.MethodPost, "/init", "git-init", "Make the project's folder a repository"), s.gitInit)
	registerGit(s, gitRoute(http.MethodGet, "/diff", "get-git-diff", "Show what is not committed, or what a commit changed"), gitDiff)
	registerGit(s, gitRoute(http.MethodGet, "/log", "get-git-log", "List commits"), gitLog)
	registerGit(s, gitRoute(http.MethodPost, "/commit", "git-commit", "Commit chosen files as the signed-in user"), gitCommit)
	registerGit(s, gitRoute(http.MethodPost, "/discard", "git-discard", "Put chosen files back as they are committed"), gitDiscard)
	registerGit(s, gitRoute(http.MethodGet, "/branches", "list-git-branches", "List the branches"), gitBranches)
	registerGit(s, gitRoute(http.MethodPost, "/branches", "create-git-branch", "Create a branch"), gitCreateBranch)
	registerGit(s, gitRoute(http.MethodPost, "/switch", "git-switch", "Check a branch out"), gitSwitch)
	s.addGitRemotes()
}

func (s *Server) gitStatus(context.Context, *struct{}) (*Reply[gitrepo.GitStatus], error) {
	repo, err := gitrepo.Open(s.files())
	if errors.Is(err, gitrepo.ErrNoRepository) {
		return reply(gitrepo.GitStatus{Changes: []gitrepo.FileChange{}}, nil)
	} else if err != nil {
		return nil, err
	}
	return reply(repo.Status())
}

type gitInitOrder struct {
	Branch string `json:"branch,omitempty" doc:"main by default"`
}

func (s *Server) gitInit(ctx context.Context, in *struct{ Body *gitInitOrder }) (*Reply[gitrepo.GitStatus], error) {
	if err := gitrepo.Init(s.files(), cmp.Or(cmp.Or(in.Body, new(gitInitOrder)).Branch, "main")); err != nil {
		return nil, err
	}
	return s.gitStatus(ctx, nil)
}

type gitDiffList struct {
	Files []gitrepo.FileDiff `json:"files"`
}

func gitDiff(_ context.Context, repo *gitrepo.Repo, in *struct {
	Commit string `query:"commit" doc:"Compared with its first parent; by default the working tree with its commit"`
	Path   string `query:"path" doc:"All files by default"`
}) (gitDiffList, error) {
	files, err := repo.Diff(in.Commit, in.Path)
	return gitDiffList{orEmpty(files)}, err
}

type gitCommitList struct {
	Commits []gitrepo.GitCommit `json:"commits"`
	Next    string              `json:"next,omitempty" doc:"To pass as before"`
}

func gitLog(_ context.Context, repo *gitrepo.Repo, in *struct {
	Revision string `query:"revision" doc:"The current commit by default"`
	Path     string `query:"path" doc:"Only the commits that changed this file or folder"`
	Before   string `query:"before"`
	Limit    int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}) (list gitCommitList, _ error) {
	commits, err := repo.Log(in.Revision, in.Path, in.Before, in.Limit+1)
	if list.Commits = orEmpty(commits[:min(len(commits), in.Limit)]); len(commits) > in.Limit {
		list.Next = commits[in.Limit-1].ID
	}
	return list, err
}

// authorOf gives a user who has no address one that can be no one else's.
func authorOf(ctx context.Context) gitrepo.Author {
	caller := CallerOf(ctx)
	if caller.Email == "" && strings.Contains(caller.Name, "@") {
		caller.Email = caller.Name
	}
	return gitrepo.Author{Name: caller.Name, Email: cmp.Or(caller.Email, caller.Name+"@millrace.invalid")}
}

type gitCommitOrder struct {
	Message string   `json:"message"`
	Paths   []string `json:"paths" minItems:"1" doc:"Among the status's changes"`
}

func gitCommit(ctx context.Context, repo *gitrepo.Repo, in *struct{ Body gitCommitOrder }) (gitrepo.GitCommit, error) {
	commit, err := repo.Commit(in.Body.Paths, in.Body.Message, authorOf(ctx))
	Note(ctx, "%s %.1000s", commit.ID, strings.Join(in.Body.Paths, ", "))
	return commit, err
}

// statusAfter is the reply to a change.
func statusAfter(repo *gitrepo.Repo, err error) (gitrepo.GitStatus, error) {
	if err != nil {
		return gitrepo.GitStatus{}, err
	}
	return repo.Status()
}

type gitDiscardOrder struct {
	Paths []string `json:"paths" minItems:"1" doc:"Among the status's changes. A new file is deleted"`
}

func gitDiscard(ctx context.Context, repo *gitrepo.Repo, in *struct{ Body gitDiscardOrder }) (gitrepo.GitStatus, error) {
	Note(ctx, "%.1000s", strings.Join(in.Body.Paths, ", "))
	return statusAfter(repo, repo.Discard(in.Body.Paths))
}

type gitBranchList struct {
	Branches []gitrepo.Branch `json:"branches"`
}

func gitBranches(_ context.Context, repo *gitrepo.Repo, _ *struct{}) (gitBranchList, error) {
	branches, err := repo.Branches()
	return gitBranchList{orEmpty(branches)}, err
}

type newBranch struct {
	Name string `json:"name"`
	From string `json:"from,omitempty" doc:"A branch, tag or commit; the current one by default"`
}

func gitCreateBranch(ctx context.Context, repo *gitrepo.Repo, in *struct{ Body newBranch }) (gitBranchList, error) {
	Note(ctx, "%s from %s", in.Body.Name, cmp.Or(in.Body.From, "HEAD"))
	if err := repo.CreateBranch(in.Body.Name, in.Body.From); err != nil {
		return gitBranchList{}, err
	}
	return gitBranches(ctx, repo, nil)
}

type branchChoice struct {
	Branch string `json:"branch" doc:"A local one, or one that only a remote has"`
}

func gitSwitch(ctx context.Context, repo *gitrepo.Repo, in *struct{ Body branchChoice }) (gitrepo.GitStatus, error) {
	Note(ctx, "%s", in.Body.Branch)
	return statusAfter(repo, repo.Switch(in.Body.Branch))
}
