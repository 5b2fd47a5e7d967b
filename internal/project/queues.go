package project

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Queue is one whose messages launch runs.
type Queue struct {
	Name    string
	Address cloud.QueueAddress
	// Success and Failure are where replies go. Either may be blank.
	Success, Failure string
	Gzip             bool
	// Environment gives the credentials, and runs the messages that name no other.
	Environment string
	// Enabled is false for one that is not listened to. Its replies are still sent.
	Enabled bool
}

type queueKeys struct {
	SQS         string        `yaml:"sqs"`
	Azure       string        `yaml:"azure"`
	PubSub      string        `yaml:"pubsub"`
	Region      string        `yaml:"region"`
	Endpoint    string        `yaml:"endpoint"`
	Success     string        `yaml:"success"`
	Failure     string        `yaml:"failure"`
	Gzip        bool          `yaml:"gzip"`
	Environment yamlfile.Text `yaml:"environment"`
	Enabled     *bool         `yaml:"enabled"`
}

var (
	azureQueueName   = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9-]+$`)
	subscriptionName = regexp.MustCompile(`^projects/[^/]+/subscriptions/[^/]+$`)
	lastSegment      = regexp.MustCompile(`[^/]*$`)
)

func (p *Project) readQueues() error {
	environments := p.EnvironmentNames()
	for _, entry := range p.file.Queues {
		keys := entry.Value
		q := Queue{
			Name: entry.Key, Success: keys.Success, Failure: keys.Failure, Gzip: keys.Gzip,
			Environment: cmp.Or(keys.Environment.Value, environments[0]), Enabled: keys.Enabled == nil || *keys.Enabled,
		}
		services := 0
		for service, name := range map[cloud.QueueService]string{cloud.SQS: keys.SQS, cloud.AzureQueue: keys.Azure, cloud.PubSub: keys.PubSub} {
			if name != "" {
				services, q.Address = services+1, cloud.QueueAddress{Service: service, Name: name, Region: keys.Region, Endpoint: keys.Endpoint}
			}
		}
		var mistake string
		switch {
		case services != 1:
			mistake = "needs one of sqs, azure and pubsub"
		case keys.Azure != "" && !azureQueueName.MatchString(keys.Azure):
			mistake = "must have azure: ACCOUNT/QUEUE"
		case keys.Azure != "" && strings.Contains(q.Success+q.Failure, "/"):
			mistake = "sends its replies within its own account; write only the names of their queues"
		case keys.PubSub != "" && !subscriptionName.MatchString(keys.PubSub):
			mistake = "must have pubsub: projects/PROJECT/subscriptions/NAME"
		case keys.Region != "" && keys.SQS == "":
			mistake = "has a region, which only sqs uses; leave it out"
		case keys.Endpoint != "" && !isWebURL(keys.Endpoint):
			mistake = "must have a URL as its endpoint, such as https://queues.example.com"
		case !slices.Contains(environments, q.Environment):
			mistake = "has the unknown environment " + q.Environment + fault.Suggest(q.Environment, environments)
		case keys.PubSub == "" && (q.listensTo(q.Success) || q.listensTo(q.Failure)):
			mistake = "would read its own replies; name another queue for them"
		case slices.ContainsFunc(p.Queues, func(other Queue) bool { return other.Address.String() == q.Address.String() }):
			mistake = "has the same name in its cloud as an earlier one; remove it, or for another region write its URL"
		}
		if mistake != "" {
			return yamlfile.Errorf(p.path(), entry.Line, "queue %q %s", q.Name, mistake)
		}
		p.Queues = append(p.Queues, q)
	}
	return nil
}

func (q Queue) listensTo(name string) bool {
	return lastSegment.FindString(name) == lastSegment.FindString(q.Address.Name)
}
