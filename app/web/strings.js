// The interface strings, as [English, Chinese].
export const STRINGS = {
  tagline: ["Classification, keywords and spelling for Chinese news", "中文新闻分类、关键词提取与拼写纠错"],
  docs: ["API docs", "API 文档"],
  keyNeeded: [
    "This server needs an API key. The page forgets it when you leave.",
    "此服务需要 API 密钥。密钥不会保存，离开页面即清除。",
  ],
  keyRefused: ["The server refused that key. Check it and try again.", "密钥不正确，请核对后重试。"],
  unlock: ["Use key", "使用密钥"],
  examples: ["Examples", "示例"],
  news: ["News", "新闻"],
  traditional: ["Traditional", "繁体"],
  typos: ["Typos", "错别字"],
  spam: ["Spam", "垃圾短信"],
  title: ["Title (optional)", "标题（可选）"],
  text: ["Text", "正文"],
  model: ["Model", "模型"],
  clear: ["Clear", "清空"],
  undo: ["Undo", "撤销"],
  analyse: ["Analyse", "分析"],
  blank: ["Paste a text or pick an example.", "请粘贴文本或选择示例。"],
  locked: ["Enter the API key above to see results.", "请先在上方输入 API 密钥。"],
  slow: ["The server is slow to answer. Still waiting…", "服务响应较慢，仍在等待…"],

  category: ["Category", "分类"],
  topics: ["Topics", "主题"],
  multiLabel: [
    "This model gives several labels: each one above 50%.",
    "多标签模型：概率高于 50% 的标签均适用。",
  ],
  noLabel: ["No label", "无标签"],
  noneLikely: ["None is above 50%.", "没有概率高于 50% 的标签。"],
  no_known_terms: ["The model knows none of the words in this text.", "文本中没有模型认识的词。"],
  not_chinese_news: [
    "This does not read like Chinese news, which is all that this model labels.",
    "这段文本不像中文新闻，而此模型只为中文新闻分类。",
  ],
  otherClasses: ["Other classes", "其他类别"],
  allClasses: ["All classes", "全部类别"],
  allTopics: ["All topics", "全部主题"],
  evidence: ["Deciding words", "判断依据"],
  inTitle: ["In the title:", "标题中："],

  feedbackOff: ["To correct it here, start the server with ", "如需在此纠正分类，启动服务时请加上 "],
  pickClass: [
    "Wrong? Click the right class. The server stores this text and learns from it.",
    "分错了？点击正确的类别即可。服务会保存这段文本并从中学习。",
  ],
  toggleLabels: [
    "Wrong? Click a label to add or remove it. The server stores this text and learns from it.",
    "不准确？点击标签即可添加或去掉。服务会保存这段文本并从中学习。",
  ],
  newClass: ["A new class", "新类别名称"],
  addClass: ["Add", "添加"],
  correctionSaved: ["Your correction is saved.", "已保存您的纠正。"],
  removeCorrection: ["Take it back", "撤回纠正"],

  keywords: ["Keywords", "关键词"],
  noKeywords: ["No keywords in this text.", "未找到关键词。"],
  cloud: ["A cloud of the keywords", "关键词词云"],

  spelling: ["Spelling", "拼写纠错"],
  noTypos: ["No mistakes found.", "未发现错别字。"],
  thorough: ["Thorough (slower)", "深度检查（较慢）"],
  wrong: ["Misspelt", "错字"],
  missing: ["Missing", "漏字"],
  extra: ["Extra", "多字"],
  order: ["Order", "颠倒"],
  rule: ["House rule", "用词规范"],
  titleRow: ["Title", "标题"],
  likely: ["✓ likely", "✓ 高把握"],
  accept: ["Click a suggestion to accept it.", "点击建议即可采纳。"],
  likelyMarked: [
    " The likely ones are marked ✓, and the corrected text has them.",
    "标有 ✓ 的是高把握的建议，纠正后的文本包含这些修改。",
  ],
  acceptLikely: ["Accept the likely ones", "采纳高把握的建议"],
  remove: ["(remove)", "（删除）"],
  copyCorrected: ["Copy the corrected text", "复制纠正后的文本"],
  copyOriginal: ["Copy as it is", "按原样复制"],

  curl: ["The same with curl", "用 curl 调用"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  notCopied: ["The browser refused to copy", "浏览器不允许复制"],

  unreachable: [
    "The server did not answer. Check that it is running, then press Analyse.",
    "无法连接服务。请确认服务正在运行，然后点击“分析”。",
  ],
  timedOut: [
    "The server took too long. Check that it is running, then press Analyse.",
    "服务响应超时。请确认服务正常，然后点击“分析”。",
  ],
};

// The server's errors in Chinese, by code. {limit} is the last number in its own message.
export const CHINESE_ERRORS = {
  text_too_long: "文本过长，上限为 {limit} 个字符。请分段提交。",
  body_too_large: "请求过大，上限为 {limit} 字节。请分段提交。",
  body_too_slow: "上传超过 {limit} 秒仍未完成，请重试。",
  head_too_large: "请求头过大。请清除本站的 Cookie 后重试。",
  invalid_json: "文本中含有无效的字符，请删除后重试。",
  unknown_model: "服务中已没有这个模型，请刷新页面。",
  unusable_text: "文本中没有可用的词语。",
  thorough_off: "深度检查未开启。启动服务时请加上 --thorough。",
  feedback_off: "纠正功能未开启。启动服务时请加上 --feedback FILE。",
  feedback_full: "纠正记录或新类别已达上限。请用反馈文件训练模型，再删除已学会的记录。",
  feedback_failed: "无法使用反馈文件，未作任何更改。原因见服务日志。",
  cross_origin: "此页面的来源不能提交纠正。请在 --cors-origins 中加入它。",
  overloaded: "服务繁忙，请稍后重试。",
  internal_error: "服务出错，原因见服务日志。",
  other: "请求失败：{message}",
};

// Translations of the class names for which /models has no description.
export const LABEL_TRANSLATIONS = {
  en: new Map(Object.entries({
    体育: "Sport", 健康: "Health", 军事: "Military", 娱乐: "Entertainment", 房产: "Property",
    教育: "Education", 文化: "Culture", 旅游: "Travel", 时尚: "Fashion", 时政: "Politics",
    汽车: "Cars", 游戏: "Games", 社会: "Society", 科技: "Technology", 财经: "Finance",
  })),
  zh: new Map(Object.entries({ spam: "垃圾信息", ham: "正常信息" })),
};
