// Adds this page's strings, as [English, Chinese], to those of the playground.
import { getString } from "../language.js";
import { STRINGS } from "../strings.js";

Object.assign(STRINGS, {
  progress: ["{0} of {1} texts labelled", "已标注 {0} 条，共 {1} 条"],
  saveModel: ["Save model", "保存模型"],
  savingModel: ["Saving…", "正在保存…"],
  modelSaved: ["Saved with {0} labels. To serve it:", "已用 {0} 条标注保存模型。启动服务："],
  modelOutdated: [
    "The saved model has {0} labels, and lacks your latest changes.",
    "已保存的模型含 {0} 条标注，不包括最新的改动。",
  ],
  search: ["Search the texts", "搜索文本"],
  matchCount: ["{0} found", "找到 {0} 条"],
  endSearch: ["End search", "结束搜索"],
  skip: ["Skip", "跳过"],
  confirmLabels: ["Confirm", "确认"],
  confirmNone: ["None of these", "都不是"],
  addFirstClass: [
    "Add the classes that you want to find, such as 召回, 罚款, 裁员.",
    "请先添加要查找的类别，例如：召回、罚款、裁员。",
  ],
  noTextsLeft: ["Every text is labelled or skipped.", "所有文本均已标注或跳过。"],
  noMatchesLeft: ["No unlabelled text matches this search.", "没有符合搜索条件的未标注文本。"],
  recentLabels: ["Recent labels", "最近的标注"],
  matchingLabels: ["Labelled matches", "已标注的搜索结果"],
  storedIn: ["Stored in {0}", "已存入 {0}"],

  classes: ["Classes", "类别"],
  training: ["Retraining…", "正在重新训练…"],
  upToDate: ["Up to date", "已是最新"],
  labelCount: ["{0} labelled", "{0} 条"],
  precision: ["Precision", "精确率"],
  recall: ["Recall", "召回率"],
  background: ["Everything else", "其余所有文本"],
  newSeed: ["+ seed", "+ 种子词"],
  newClass: ["New classes, separated by commas", "新类别，用逗号分隔"],
  add: ["Add", "添加"],
  addBackground: ["Add 其他 for the rest", "添加“其他”类"],
  removeEntry: ["Remove {0}", "删除 {0}"],
  estimatesLater: ["Precision and recall appear after {0} labels.", "标注 {0} 条后显示精确率和召回率。"],
  estimatesHelp: [
    "Precision is how much of what the model finds is right, and recall is how much of the class it finds. " +
      "The bands are 95% intervals. Stop when their lower ends are high enough.",
    "精确率是模型找出的文本中正确的比例，召回率是该类文本中被找出的比例。色带为 95% 区间，下限达到要求即可停止标注。",
  ],

  // Errors, by code.
  unreachable: [
    "The server did not answer. Check that `newsbayes label` is running.",
    "无法连接服务。请确认 newsbayes label 正在运行。",
  ],
  timedOut: ["The server took too long. Reload the page.", "服务响应超时，请刷新页面。"],
  invalidClass: [
    "A class name cannot contain separators, colons or brackets.",
    "类别名称不能包含分隔符、冒号或括号。",
  ],
  duplicateClass: ["That class exists already.", "该类别已存在。"],
  unknownClass: ["That class was removed. Reload the page.", "该类别已被删除，请刷新页面。"],
  invalidSeed: ["A seed word cannot be only punctuation.", "种子词不能只有标点。"],
  requiredEntry: ["That is still in use. Reload the page.", "该项仍在使用，请刷新页面。"],
  staleSession: ["The command was restarted. Reload the page.", "命令已重新启动，请刷新页面。"],
  writeFailed: [
    "The change was not stored. Check the disk's free space and the file's permissions.",
    "改动未能保存。请检查磁盘空间和文件权限。",
  ],
});

export const formatString = (name, ...values) =>
  getString(name).replace(/{(\d)}/g, (_, index) => values[index].toLocaleString("en"));
