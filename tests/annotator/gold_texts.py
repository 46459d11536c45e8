"""Distinctive texts for the tests of gold and of near-duplicates."""

from annotator.projects.models import Project

SECRET = "鹦鹉螺号去年秋天在舟山外海完成了首次深潜试验"


NEAR = [SECRET.replace("秋天", "冬天"), f"据报道，{SECRET}，随后返港检修。", SECRET[:-3]]


def fresh(person):
    return Project.objects.get(pk=person.project.pk)


OTHER = "白鹭洲水库的闸门在连夜抢修之后恢复了正常启闭"
