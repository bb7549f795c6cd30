/* RemoteJob over a fake transport. Nearly every limit is zero or an hour, so a deadline either has passed or
 * never does, and no test depends on the speed of the machine. */
#include "engine/remote/remote-job.h"

#include "base/os/clock.h"

enum { HOUR_S = 3600, HISTORIES = 20000, LONGEST_HISTORY = 14 };

typedef struct {
    RemoteJob remote;
    Job job;
    bool refuses_stop, ends_when_overdue;
    bool in_main_loop;
    int readies, ends;                   /* calls to the runner */
    int goes, stops, overdues, releases; /* calls to the transport */
} Fake;

static void on_ready(Job *job)
{
    Fake *fake = job->owner;
    g_assert_true(fake->in_main_loop);
    g_assert_cmpint(fake->readies + fake->ends + fake->stops + fake->releases, ==, 0);
    g_assert_false(fake->remote.skips_barrier);
    fake->readies++;
}

static void on_ended(Job *job)
{
    Fake *fake = job->owner;
    g_assert_true(fake->in_main_loop);
    g_assert_cmpint(fake->ends + fake->releases, ==, 0);
    fake->ends++;
}

static void fake_go(RemoteJob *remote)
{
    Fake *fake = (Fake *)remote;
    g_assert_true(remote->live);
    g_assert_cmpint(fake->goes + fake->stops, ==, 0);
    fake->goes++;
}

static bool fake_stop(RemoteJob *remote)
{
    Fake *fake = (Fake *)remote;
    g_assert_true(remote->live);
    g_assert_cmpint(fake->stops, ==, 0);
    fake->stops += !fake->refuses_stop;
    return !fake->refuses_stop;
}

static void fake_overdue(RemoteJob *remote)
{
    Fake *fake = (Fake *)remote;
    g_assert_true(remote_job_is_overdue(remote));
    fake->overdues++;
    if (fake->ends_when_overdue)
        remote_job_abandon(remote, &(Error){ "it is late" });
}

static void fake_release(RemoteJob *remote)
{
    ((Fake *)remote)->releases++;
}

static RemoteLimits all_limits(double seconds)
{
    return (RemoteLimits){ { seconds, seconds, seconds, seconds }, seconds };
}

static void fake_begin(Fake *fake, RemotePhase phase, RemoteLimits limits)
{
    static const RemoteTransport transport = { fake_go, fake_stop, fake_overdue, fake_release };
    *fake =
        (Fake){ .job = { .attempt = attempt_new(), .ready = on_ready, .ended = on_ended, .owner = fake } };
    remote_job_init(&fake->remote, &fake->job, &transport);
    remote_job_begin(&fake->remote, phase, limits);
}

/* Returns whether anything was due. */
static bool turn(Fake *fake)
{
    fake->in_main_loop = true;
    bool due = g_main_context_iteration(NULL, FALSE);
    fake->in_main_loop = false;
    return due;
}

static void settle(Fake *fake)
{
    for (int turns = 0; turn(fake); turns++)
        g_assert_cmpint(turns, <, 100);
}

static void fake_clear(Fake *fake)
{
    remote_job_release(&fake->job);
    remote_job_release(&fake->job);
    g_assert_cmpint(fake->releases, ==, 1);
    g_assert_false(alarm_is_set(&fake->remote.timer) || alarm_is_set(&fake->remote.notice));
    attempt_free(fake->job.attempt);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fake, fake_clear)

static void reach(Fake *fake, RemotePhase phase)
{
    if (phase >= REMOTE_STARTING)
        remote_job_placed(&fake->remote);
    if (phase >= REMOTE_WAITING)
        remote_job_ready(&fake->remote);
    if (phase >= REMOTE_RUNNING)
        remote_job_go(&fake->job);
    g_assert_cmpint(fake->remote.phase, ==, phase);
}

static void test_runner_hears_of_ready_and_end_from_the_main_loop(void)
{
    g_auto(Fake) fake;
    fake_begin(&fake, REMOTE_QUEUED, all_limits(HOUR_S));
    reach(&fake, REMOTE_WAITING);
    g_assert_cmpint(fake.readies, ==, 0);
    settle(&fake);
    g_assert_cmpint(fake.readies, ==, 1);
    remote_job_go(&fake.job);
    g_assert_cmpint(fake.goes, ==, 1);
    remote_job_end(&fake.remote);
    g_assert_cmpint(fake.ends, ==, 0);
    settle(&fake);
    g_assert_cmpint(fake.ends, ==, 1);
    g_assert_cmpint(fake.job.attempt->outcome, ==, OUTCOME_OK);
}

static void test_limits_follow_the_suite(void)
{
    Suite suite = { .engine.start_timeout = 100 };
    Job job = { .session = &(Session){ .suite = &suite }, .member = &(Member){ .timeout = 500 } };
    RemoteLimits limits = remote_limits(&job);
    g_assert_cmpfloat(limits.phase[REMOTE_QUEUED], ==, 3600);
    g_assert_cmpfloat(limits.phase[REMOTE_STARTING], ==, 100);
    g_assert_cmpfloat(limits.phase[REMOTE_WAITING], ==, 130);
    g_assert_cmpfloat(limits.phase[REMOTE_RUNNING], ==, 530);
    g_assert_cmpfloat(limits.ending, ==, 30);
    suite.engine.kubernetes.queue_timeout = 7;
    g_assert_cmpfloat(remote_limits(&job).phase[REMOTE_QUEUED], ==, 7);
}

static void test_each_phase_is_held_to_its_own_limit(void)
{
    for (RemotePhase tight = 0; tight < REMOTE_PHASES; tight++)
        for (RemotePhase phase = 0; phase < REMOTE_PHASES; phase++) {
            RemoteLimits limits = all_limits(HOUR_S);
            limits.phase[tight] = 0;
            g_auto(Fake) fake;
            fake_begin(&fake, REMOTE_QUEUED, limits);
            fake.ends_when_overdue = true;
            reach(&fake, phase);
            settle(&fake);
            g_assert_cmpint(fake.ends, ==, phase == tight);
            if (phase == tight)
                g_assert_cmpint(fake.job.attempt->outcome, ==,
                                phase == REMOTE_RUNNING ? OUTCOME_LOST : OUTCOME_UNSTARTED);
        }
}

static void test_progress_after_a_stop_wins_no_time(void)
{
    RemoteLimits limits = all_limits(HOUR_S);
    limits.ending = 0;
    g_auto(Fake) fake;
    fake_begin(&fake, REMOTE_QUEUED, limits);
    fake.ends_when_overdue = true;
    remote_job_stop(&fake.job);
    reach(&fake, REMOTE_WAITING);
    settle(&fake);
    g_assert_cmpint(fake.ends, ==, 1);
    g_assert_cmpint(fake.job.attempt->outcome, ==, OUTCOME_STOPPED);
}

static void test_refused_stop_keeps_the_failure(void)
{
    g_auto(Fake) fake;
    fake_begin(&fake, REMOTE_RUNNING, all_limits(HOUR_S));
    fake.refuses_stop = true;
    remote_job_stop(&fake.job);
    remote_job_abandon(&fake.remote, &(Error){ "its node died" });
    g_assert_cmpint(fake.job.attempt->outcome, ==, OUTCOME_LOST);
    g_assert_cmpstr(fake.job.attempt->reason, ==, "its node died");
}

static void test_deadline_is_only_ever_extended(void)
{
    g_auto(Fake) fake;
    fake_begin(&fake, REMOTE_RUNNING, all_limits(0));
    g_assert_true(turn(&fake));
    g_assert_true(remote_job_is_overdue(&fake.remote));
    remote_job_extend(&fake.remote, clock_now() + HOUR_S);
    remote_job_extend(&fake.remote, 0);
    settle(&fake);
    g_assert_false(remote_job_is_overdue(&fake.remote));
    g_assert_cmpint(fake.overdues, ==, 1);
    g_assert_cmpint(fake.ends, ==, 0);
}

/* However long the sleep, the first ring after it must leave time to listen. */
static void test_suspended_runner_listens_before_it_gives_up(void)
{
    g_auto(Fake) fake;
    fake_begin(&fake, REMOTE_RUNNING, all_limits(1.1));
    g_usleep(1200000);
    g_assert_false(remote_job_is_overdue(&fake.remote));
    g_assert_true(turn(&fake));
    g_assert_cmpint(fake.overdues, ==, 0);
    while (!fake.overdues)
        g_main_context_iteration(NULL, TRUE);
    g_assert_true(remote_job_is_overdue(&fake.remote));
}

static void test_forbearance_keeps_a_member_overdue_but_not_lost(void)
{
    g_auto(Fake) fake;
    fake_begin(&fake, REMOTE_RUNNING, all_limits(0));
    for (int i = 0; i < 3 * REMOTE_OVERDUE_CALLS; i++) {
        g_assert_true(turn(&fake));
        remote_job_keep_waiting(&fake.remote);
        g_assert_true(remote_job_is_overdue(&fake.remote));
    }
    g_assert_cmpint(fake.ends, ==, 0);
}

static void test_member_that_cannot_be_ended_is_lost(void)
{
    g_auto(Fake) fake;
    fake_begin(&fake, REMOTE_RUNNING, all_limits(0));
    remote_job_stop(&fake.job);
    settle(&fake);
    g_assert_cmpint(fake.overdues, ==, REMOTE_OVERDUE_CALLS);
    g_assert_cmpint(fake.ends, ==, 1);
    g_assert_cmpint(fake.job.attempt->outcome, ==, OUTCOME_LOST);
    g_assert_cmpstr(fake.job.attempt->reason, ==, "it stopped answering, and could not be ended");
}

/* Returns whether the event was a report of success. */
static bool random_event(Fake *fake, GRand *random)
{
    RemoteJob *remote = &fake->remote;
    bool live = remote->live;
    int roll = g_rand_int_range(random, 0, 16);
    if (roll < 2)
        remote_job_placed(remote);
    else if (roll < 5)
        remote_job_ready(remote);
    else if (roll < 7)
        remote_job_go(&fake->job);
    else if (roll == 7)
        remote_job_stop(&fake->job);
    else if (roll == 8)
        remote_job_finishing(remote);
    else if (roll == 9)
        remote_job_abandon(remote, &(Error){ "it is gone" });
    else if (roll == 10)
        remote_job_end(remote);
    else
        turn(fake);
    return live && roll == 10;
}

/* The callbacks and the transport assert the order and number of their calls. */
static void play_history(GRand *random)
{
    bool patient = g_rand_boolean(random), succeeded = false;
    g_auto(Fake) fake;
    fake_begin(&fake, g_rand_boolean(random) ? REMOTE_QUEUED : REMOTE_STARTING,
               all_limits(patient ? HOUR_S : 0));
    fake.refuses_stop = g_rand_int_range(random, 0, 4) == 0;
    fake.ends_when_overdue = g_rand_boolean(random);
    if (g_rand_int_range(random, 0, 4) == 0)
        remote_job_skip_barrier(&fake.remote);
    for (int left = g_rand_int_range(random, 0, LONGEST_HISTORY); left; left--) {
        RemotePhase before = fake.remote.phase;
        succeeded |= random_event(&fake, random);
        g_assert_cmpint(fake.remote.phase, >=, before);
    }
    if (g_rand_int_range(random, 0, 4) == 0)
        return; /* it is released in mid-flight */

    /* The transport now falls silent. With no time allowed, only a wait without a deadline could last. */
    settle(&fake);
    g_assert_cmpint(fake.ends, ==, patient ? !fake.remote.live : 1);
    if (patient)
        g_assert_cmpint(fake.overdues, ==, 0);
    if (fake.ends)
        g_assert_cmpint(fake.job.attempt->outcome == OUTCOME_OK, ==, succeeded);
}

static void test_any_order_of_events_ends_exactly_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < HISTORIES; i++)
        play_history(random);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/remote-job/callbacks", test_runner_hears_of_ready_and_end_from_the_main_loop);
    g_test_add_func("/remote-job/limits", test_limits_follow_the_suite);
    g_test_add_func("/remote-job/phases", test_each_phase_is_held_to_its_own_limit);
    g_test_add_func("/remote-job/stop", test_progress_after_a_stop_wins_no_time);
    g_test_add_func("/remote-job/refused-stop", test_refused_stop_keeps_the_failure);
    g_test_add_func("/remote-job/extension", test_deadline_is_only_ever_extended);
    g_test_add_func("/remote-job/suspended", test_suspended_runner_listens_before_it_gives_up);
    g_test_add_func("/remote-job/forbearance", test_forbearance_keeps_a_member_overdue_but_not_lost);
    g_test_add_func("/remote-job/unkillable", test_member_that_cannot_be_ended_is_lost);
    g_test_add_func("/remote-job/any-order", test_any_order_of_events_ends_exactly_once);
    return g_test_run();
}
